//! `cl_khr_terminate_context`.

use crate::prelude::*;

// `opencl-sys` lacks these two.
const CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR: cl_bitfield = 1;
/// What `CL_DEVICE_TERMINATE_CAPABILITY_KHR` was in the headers of OpenCL 1.2.
const OLD_TERMINATE_CAPABILITY: cl_device_info = 0x200f;

pub fn device_info(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let is_capability = matches!(name, CL_DEVICE_TERMINATE_CAPABILITY_KHR | OLD_TERMINATE_CAPABILITY);
    is_capability.then(|| reply.value(CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR))
}

pub fn terminate(context: Handle<Context>) -> cl_int {
    boundary::call("clTerminateContextKHR", context, || context.get()?.terminate())
}
