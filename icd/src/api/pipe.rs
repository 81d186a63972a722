//! Pipes.

use clift_device::{CoreFeature, Description};

use super::context;
use crate::prelude::*;

/// A device without pipes answers zero to each of these.
pub fn device_info(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { features, limits, .. } = description;
    let reply = reply.zero_unless(features.has(CoreFeature::Pipes));
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => reply.value::<cl_bool>(CL_TRUE),
        CL_DEVICE_MAX_PIPE_ARGS => reply.value::<cl_uint>(limits.pipe_arguments),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => reply.value::<cl_uint>(limits.pipe_reservations),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => reply.value::<cl_uint>(limits.pipe_packet),
        _ => return None,
    })
}

pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    capacity: cl_uint,
    properties: In<cl_pipe_properties>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreatePipe", context, status, || {
        let context = context::alive(context)?;
        context.require(CoreFeature::Pipes)?;
        ensure!(properties.is_null(), CL_INVALID_VALUE, "properties is not null");
        Memory::new_pipe(context, flags, packet_size, capacity)
    })
}

pub fn info(handle: Handle<Memory>, name: cl_pipe_info, reply: Reply) -> cl_int {
    boundary::call("clGetPipeInfo", handle, || {
        let memory = handle.get()?;
        let pipe = memory.pipe("pipe")?;
        match name {
            CL_PIPE_PACKET_SIZE => reply.value::<cl_uint>(pipe.packet_size),
            CL_PIPE_MAX_PACKETS => reply.value::<cl_uint>(pipe.capacity),
            CL_PIPE_PROPERTIES => reply.slice::<cl_pipe_properties>(&[]),
            _ => reply.unknown(name),
        }
    })
}
