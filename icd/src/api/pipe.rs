//! Pipes.

use clift_device::Limits;

use crate::context;
use crate::prelude::*;

pub fn device_info(limits: &Limits, name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_PIPE_SUPPORT => reply.boolean(true),
        CL_DEVICE_MAX_PIPE_ARGS => reply.value::<cl_uint>(limits.pipe_arguments),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => reply.value::<cl_uint>(limits.pipe_reservations),
        _ => reply.value::<cl_uint>(limits.pipe_packet),
    }
}

pub extern "C" fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    capacity: cl_uint,
    properties: In<cl_pipe_properties>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreatePipe", context, status, || {
        let context = context::alive(context)?;
        ensure!(properties.is_null(), CL_INVALID_VALUE, "properties is not null");
        Memory::new_pipe(context, flags, packet_size, capacity)
    })
}

pub extern "C" fn info(
    handle: Handle<Memory>,
    name: cl_pipe_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetPipeInfo", handle, || {
        let (memory, reply) = (handle.get()?, Reply::new(room, value, size));
        let pipe = memory.pipe("pipe")?;
        match name {
            CL_PIPE_PACKET_SIZE => reply.value::<cl_uint>(pipe.packet_size),
            CL_PIPE_MAX_PACKETS => reply.value::<cl_uint>(pipe.capacity),
            CL_PIPE_PROPERTIES => reply.slice::<cl_pipe_properties>(&[]),
            _ => reply.unknown(name),
        }
    })
}
