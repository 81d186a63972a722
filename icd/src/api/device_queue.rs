//! On-device queues.

use clift_device::{CoreFeature, Description};
use clift_runtime::queue::HOST_PROPERTIES;

use super::context;
use crate::prelude::*;

/// A device without device-side enqueue answers zero to each of these.
pub fn device_info(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { features, limits, .. } = description;
    let reply = reply.zero_unless(features.has(CoreFeature::DeviceEnqueue));
    Some(match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            reply.value::<cl_bitfield>(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => reply.value::<cl_bitfield>(HOST_PROPERTIES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            reply.value::<cl_uint>(limits.device_queue_bytes)
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => reply.value::<cl_uint>(limits.device_queues),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => reply.value::<cl_uint>(limits.device_events),
        _ => return None,
    })
}

pub fn set_default(context: Handle<Context>, device: Handle<Device>, queue: Handle<Queue>) -> cl_int {
    boundary::call("clSetDefaultDeviceCommandQueue", context, || {
        let context = context::alive(context)?;
        let device = device.get()?;
        context.check_device(&device)?;
        context.require(CoreFeature::DeviceEnqueue)?;
        let queue = queue.get()?;
        let suits =
            queue.is_on_device() && Arc::ptr_eq(queue.device(), &device) && Arc::ptr_eq(queue.context(), &context);
        ensure!(suits, CL_INVALID_COMMAND_QUEUE, "command_queue is not an on-device queue of this context and device");
        queue.make_device_default();
        Ok(())
    })
}

pub fn set_argument(kernel: &Kernel, index: usize, queue: Handle<Queue>) -> Result<()> {
    let queue = queue.try_get().filter(|queue| queue.is_on_device());
    let queue = queue.ok_or_else(|| error!(CL_INVALID_DEVICE_QUEUE, "arg_value is not an on-device queue"))?;
    kernel.set_device_queue(index, &queue)
}
