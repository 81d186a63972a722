//! On-device queues, which the device does not support.

use crate::prelude::*;

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => reply.value::<cl_bitfield>(0),
        _ => reply.value::<cl_uint>(0),
    }
}

pub extern "C" fn set_default(context: Handle<Context>, _device: Handle<Device>, _queue: Handle<Queue>) -> cl_int {
    boundary::call("clSetDefaultDeviceCommandQueue", context, || {
        context.get()?;
        bail!(CL_INVALID_OPERATION, "the device has no on-device queues")
    })
}

pub fn set_argument(_kernel: &Kernel, _index: usize, _queue: Handle<Queue>) -> Result<()> {
    bail!(CL_INVALID_DEVICE_QUEUE, "arg_value is not an on-device queue")
}
