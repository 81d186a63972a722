//! `cl_khr_command_buffer`: making, running, remapping and querying command buffers.

pub mod mutable;
pub mod record;

use clift_runtime::command_buffer::{ALL_FIELDS, BufferOptions, CommandBuffer, Dispatch};
use clift_runtime::queue::HOST_PROPERTIES;

use crate::enqueue::Order;
use crate::handles::reference_counting;
use crate::prelude::*;
use crate::queue::on_host;

/// `opencl-sys` has a wrong number for this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12b7;

pub const PLATFORM_CAPABILITIES: cl_bitfield = CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR
    | CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR
    | CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR;

reference_counting!(CommandBuffer, "CommandBufferKHR");

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    let bits: cl_bitfield = match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => HOST_PROPERTIES,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => ALL_FIELDS,
        CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR => return reply.value::<cl_uint>(1),
        CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR => return reply.value(Handle::of(Device::root())),
        _ => 0,
    };
    reply.value(bits)
}

fn options(properties: In<u64>) -> Result<BufferOptions> {
    const FLAGS: cl_bitfield =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    let (properties, mut options) = (properties.properties(CL_INVALID_VALUE)?, BufferOptions::default());
    for (name, value) in properties.pairs() {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => {
                options.mutable = value & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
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
        CommandBuffer::new(host_queues(queues, count)?, options(properties)?)
    })
}

fn host_queues(queues: In<Handle<Queue>>, count: cl_uint) -> Result<Vec<Arc<Queue>>> {
    queues.required("queues", count as usize)?.iter().map(|&queue| on_host(queue)).collect()
}

pub extern "C" fn remap(
    buffer: Handle<CommandBuffer>,
    automatic: cl_bool,
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    handle_count: cl_uint,
    handles: In<Handle<Dispatch>>,
    counterparts: Out<Handle<Dispatch>>,
    status: Out<cl_int>,
) -> Handle<CommandBuffer> {
    boundary::create("clRemapCommandBufferKHR", buffer, status, || {
        let (buffer, queues) = (buffer.get()?, host_queues(queues, queue_count)?);
        let matched = automatic != CL_FALSE || queues.len() == buffer.queues().len();
        ensure!(
            matched,
            CL_INVALID_VALUE,
            "num_queues is {queue_count}, but command_buffer has {}",
            buffer.queues().len()
        );
        let answerable = counterparts.is_null() == (handle_count == 0);
        ensure!(answerable, CL_INVALID_VALUE, "handles_ret must be null exactly if num_handles is zero");
        let named = handles.list("handles", handle_count, CL_INVALID_VALUE)?.iter().map(|handle| handle.try_get());
        let named: Option<Vec<_>> = named.collect();
        let (copy, copied) =
            buffer.remap(queues, &named.ok_or_else(|| error!(CL_INVALID_VALUE, "a handle is not live"))?)?;
        counterparts.set_each(copied.iter().map(Handle::of));
        Ok(copy)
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
        let given = !queues.is_null() || queue_count > 0;
        let queues = if given { host_queues(queues, queue_count)? } else { buffer.queues().to_vec() };
        Order::new(count, waits, event).submit_with(Handle::of(&queues[0]), |_, waits| buffer.enqueue(queues, waits))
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
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value(buffer.queues().len() as cl_uint),
            CL_COMMAND_BUFFER_QUEUES_KHR => reply.each(buffer.queues().iter().map(Handle::of)),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value(handle.reference_count()),
            CL_COMMAND_BUFFER_STATE_KHR => reply.value::<cl_uint>(buffer.state()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => reply.slice(&buffer.options().properties),
            CL_COMMAND_BUFFER_CONTEXT_KHR => reply.value(Handle::of(buffer.context())),
            _ => reply.unknown(name),
        }
    })
}
