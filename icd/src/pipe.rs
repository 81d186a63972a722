//! Pipes, which the device does not support.

use crate::prelude::*;

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_PIPE_SUPPORT => reply.boolean(false),
        _ => reply.value::<cl_uint>(0),
    }
}

pub extern "C" fn create(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _packets: cl_uint,
    _properties: In<cl_pipe_properties>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreatePipe", context, status, || {
        context.get()?;
        bail!(CL_INVALID_OPERATION, "the device has no pipes")
    })
}

pub extern "C" fn info(pipe: Handle<Memory>) -> cl_int {
    boundary::call("clGetPipeInfo", pipe, || bail!(CL_INVALID_MEM_OBJECT, "pipe is not a pipe"))
}

pub fn set_argument(_kernel: &Kernel, _index: usize, _pipe: Handle<Memory>) -> Result<()> {
    bail!(CL_INVALID_MEM_OBJECT, "arg_value is not a pipe")
}
