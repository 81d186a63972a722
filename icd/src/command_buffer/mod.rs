//! `cl_khr_command_buffer`: making, running and querying command buffers.

pub mod mutable;
pub mod record;

use clift_runtime::command_buffer::{ALL_FIELDS, BufferOptions, CommandBuffer};
use clift_runtime::queue::HOST_PROPERTIES;

use crate::enqueue::Order;
use crate::handles::reference_counting;
use crate::prelude::*;

/// `opencl-sys` has a wrong number for this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12b7;

reference_counting!(CommandBuffer, "CommandBufferKHR");

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    reply.value::<cl_bitfield>(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => HOST_PROPERTIES,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => ALL_FIELDS,
        _ => 0,
    })
}

fn options(properties: In<u64>) -> Result<BufferOptions> {
    const FLAGS: cl_bitfield = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    let (properties, mut options) = (properties.properties(CL_INVALID_VALUE)?, BufferOptions::default());
    for (name, value) in properties.pairs() {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => {
                options.mutable = value & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
            }
            CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR => {
                bail!(CL_INVALID_PROPERTY, "the device does not support CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR")
            }
            CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR if value <= 1 => options.fixed_groups = value != 0,
            _ => bail!(CL_INVALID_VALUE, "a command buffer has no property {name:#x} with the value {value:#x}"),
        }
    }
    Ok(BufferOptions { properties: properties.0, ..options })
}

pub extern "C" fn create(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: In<u64>,
    status: Out<cl_int>,
) -> Handle<CommandBuffer> {
    let first = (count > 0).then(|| queues.get()).flatten().unwrap_or_default();
    boundary::create("clCreateCommandBufferKHR", first, status, || {
        ensure!(count == 1, CL_INVALID_VALUE, "num_queues is {count}, not 1");
        let queue = crate::queue::on_host(queues.read("queues")?)?;
        queue.context().check_alive()?;
        Ok(CommandBuffer::new(queue, options(properties)?))
    })
}

pub extern "C" fn finalize(buffer: Handle<CommandBuffer>) -> cl_int {
    boundary::call("clFinalizeCommandBufferKHR", buffer, || buffer.get()?.finalize())
}

pub extern "C" fn enqueue(
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    boundary::call("clEnqueueCommandBufferKHR", buffer, || {
        let buffer = buffer.get()?;
        let queue = match queues.list("queues", queue_count, CL_INVALID_VALUE)? {
            [] => Handle::of(buffer.queue()),
            [queue] => *queue,
            _ => bail!(CL_INVALID_VALUE, "num_queues is {queue_count}, not 0 or 1"),
        };
        Order::new(count, waits, event).submit(queue, |queue| buffer.command_for(queue))
    })
}

pub extern "C" fn info(
    handle: Handle<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetCommandBufferInfoKHR", handle, || {
        let (buffer, reply) = (handle.get()?, Reply::new(room, value, size));
        match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value::<cl_uint>(1),
            CL_COMMAND_BUFFER_QUEUES_KHR => reply.value(Handle::of(buffer.queue())),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value(handle.reference_count()),
            CL_COMMAND_BUFFER_STATE_KHR => reply.value::<cl_uint>(buffer.state()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => reply.slice(&buffer.options().properties),
            CL_COMMAND_BUFFER_CONTEXT_KHR => reply.value(Handle::of(buffer.queue().context())),
            _ => reply.unknown(name),
        }
    })
}
