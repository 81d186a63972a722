//! Making, running and querying command buffers.

use clift_device::{CoreFeature, Extension, FeatureSet};
use clift_runtime::command_buffer::{BufferOptions, CommandBuffer};
use clift_runtime::queue::HOST_PROPERTIES;

use crate::api::enqueue::Order;
use crate::api::queue::on_host;
use crate::boundary::reference_counting;
use crate::prelude::*;

/// `opencl-sys` has a wrong number for this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12b7;

reference_counting!(CommandBuffer, "CommandBufferKHR");

pub fn device_info(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => reply.value(capabilities(features)),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => reply.value::<cl_bitfield>(HOST_PROPERTIES),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => reply.value::<cl_bitfield>(0),
        _ => return None,
    })
}

fn capabilities(features: &FeatureSet) -> cl_bitfield {
    let mut bits = CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR;
    if features.has(CoreFeature::DeviceEnqueue) {
        bits |= CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR;
    }
    if features.has_extension(Extension::CommandBufferMultiDevice) {
        bits |= CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR;
    }
    bits
}

fn options(properties: PropertyList<u64>) -> Result<BufferOptions> {
    const FLAGS: cl_bitfield =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    let properties = properties.read(CL_INVALID_VALUE)?;
    let mut options = BufferOptions::default();
    for (name, value) in properties.pairs() {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => {
                options.mutable = value & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
            }
            CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR if value <= 1 => options.fixed_groups = value != 0,
            _ => bail!(CL_INVALID_VALUE, "a command buffer has no property {name:#x} with the value {value:#x}"),
        }
    }
    Ok(BufferOptions { properties: properties.words, ..options })
}

pub fn create(
    queues: Array<Handle<Queue>>,
    properties: PropertyList<u64>,
    status: Out<cl_int>,
) -> Handle<CommandBuffer> {
    let first = queues.get(0).copied().unwrap_or_default();
    boundary::create("clCreateCommandBufferKHR", first, status, || {
        CommandBuffer::new(host_queues(queues)?, options(properties)?)
    })
}

pub fn host_queues(queues: Array<Handle<Queue>>) -> Result<Vec<Arc<Queue>>> {
    queues.required("queues")?.iter().map(|&queue| on_host(queue)).collect()
}

pub fn finalize(buffer: Handle<CommandBuffer>) -> cl_int {
    boundary::call("clFinalizeCommandBufferKHR", buffer, || buffer.get()?.finalize())
}

pub fn enqueue(queues: Array<Handle<Queue>>, buffer: Handle<CommandBuffer>, order: Order) -> cl_int {
    boundary::call("clEnqueueCommandBufferKHR", buffer, || {
        let buffer = buffer.get()?;
        let given = !queues.is_null() || queues.count() > 0;
        let queues = if given { host_queues(queues)? } else { buffer.queues().to_vec() };
        order.submit_with(Handle::of(&queues[0]), |_, waits| buffer.enqueue(queues, waits))
    })
}

pub fn info(handle: Handle<CommandBuffer>, name: cl_command_buffer_info_khr, reply: Reply) -> cl_int {
    boundary::call("clGetCommandBufferInfoKHR", handle, || {
        let buffer = handle.get()?;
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
