//! Command queues.

use clift_device::{CoreFeature, Extension, FeatureSet};
use clift_runtime::queue::{HOST_PROPERTIES, Priority, QueueOptions};

use super::context;
use crate::boundary::reference_counting;
use crate::prelude::*;

reference_counting!(Queue, "CommandQueue");

/// A queue that the host may enqueue on.
pub fn on_host(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = queue.get()?;
    ensure!(!queue.is_on_device(), CL_INVALID_COMMAND_QUEUE, "command_queue is an on-device queue");
    Ok(queue)
}

fn new(context: Arc<Context>, device: Arc<Device>, options: QueueOptions) -> Result<Arc<Queue>> {
    check_supported(options.flags, context.features())?;
    Queue::new(context, device, options)
}

fn check_supported(flags: cl_command_queue_properties, features: &FeatureSet) -> Result<()> {
    let known = HOST_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "properties {flags:#x} has unknown bits");
    // An on-device queue is always out of order, whatever the host's may be.
    let needed = match flags {
        _ if flags & CL_QUEUE_ON_DEVICE != 0 => CoreFeature::DeviceEnqueue,
        _ if flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 => CoreFeature::OutOfOrderQueues,
        _ => return Ok(()),
    };
    ensure!(features.has(needed), CL_INVALID_QUEUE_PROPERTIES, "the device lacks the feature {}", needed.name());
    Ok(())
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    status: Out<cl_int>,
) -> Handle<Queue> {
    boundary::create("clCreateCommandQueue", context, status, || {
        new(context::alive(context)?, device.get()?, QueueOptions { flags, ..QueueOptions::default() })
    })
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: PropertyList<cl_queue_properties>,
    status: Out<cl_int>,
) -> Handle<Queue> {
    boundary::create("clCreateCommandQueueWithProperties", context, status, || {
        let context = context::alive(context)?;
        let device = device.get()?;
        let options = options(properties, context.features())?;
        new(context, device, options)
    })
}

fn options(properties: PropertyList<cl_queue_properties>, features: &FeatureSet) -> Result<QueueOptions> {
    const FLAGS: cl_queue_properties = CL_QUEUE_PROPERTIES as _;
    const SIZE: cl_queue_properties = CL_QUEUE_SIZE as _;
    let properties = properties.read(CL_INVALID_VALUE)?;
    let on_device = properties.pairs().any(|(name, flags)| name == FLAGS && flags & CL_QUEUE_ON_DEVICE != 0);
    let mut options = QueueOptions::default();
    for (name, value) in properties.pairs() {
        match name {
            FLAGS => options.flags = value,
            CL_QUEUE_PRIORITY_KHR | CL_QUEUE_THROTTLE_KHR if on_device => {
                bail!(CL_INVALID_QUEUE_PROPERTIES, "an on-device queue has no priority or throttle")
            }
            CL_QUEUE_PRIORITY_KHR if features.has_extension(Extension::PriorityHints) => {
                options.priority = level(value)?
            }
            CL_QUEUE_THROTTLE_KHR if features.has_extension(Extension::ThrottleHints) => {
                options.throttle = level(value)?
            }
            SIZE if on_device => options.size = Some(value),
            _ => bail!(CL_INVALID_VALUE, "property {name:#x} is not one of a host queue"),
        }
    }
    Ok(QueueOptions { properties: properties.words, ..options })
}

/// Priorities and throttles have the same numbers.
fn level(value: cl_queue_properties) -> Result<Priority> {
    match value.try_into() {
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Ok(Priority::High),
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Ok(Priority::Medium),
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Ok(Priority::Low),
        _ => bail!(CL_INVALID_VALUE, "{value:#x} is not a high, medium or low priority or throttle"),
    }
}

pub fn set_property(
    queue: Handle<Queue>,
    flags: cl_command_queue_properties,
    enable: cl_bool,
    before: Out<cl_command_queue_properties>,
) -> cl_int {
    boundary::call("clSetCommandQueueProperty", queue, || {
        let queue = on_host(queue)?;
        if enable != CL_FALSE {
            check_supported(flags, queue.context().features())?;
        }
        queue.change_flags(flags, enable != CL_FALSE).map(|flags| before.set(flags))
    })
}

pub fn info(handle: Handle<Queue>, name: cl_command_queue_info, reply: Reply) -> cl_int {
    boundary::call("clGetCommandQueueInfo", handle, || {
        let queue = handle.get()?;
        match name {
            CL_QUEUE_CONTEXT => reply.value(Handle::of(queue.context())),
            CL_QUEUE_DEVICE => reply.value(Handle::of(queue.device())),
            CL_QUEUE_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_QUEUE_PROPERTIES => reply.value::<cl_command_queue_properties>(queue.flags()),
            CL_QUEUE_PROPERTIES_ARRAY => reply.slice(&queue.options().properties),
            CL_QUEUE_SIZE if queue.is_on_device() => reply.value(
                queue.options().size.map_or(queue.context().limits().device_queue_bytes, |size| size as cl_uint),
            ),
            CL_QUEUE_SIZE => bail!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"),
            CL_QUEUE_DEVICE_DEFAULT => reply.value(Handle::of_optional(queue.device_default().as_ref())),
            _ => reply.unknown(name),
        }
    })
}

pub fn flush(queue: Handle<Queue>) -> cl_int {
    boundary::call("clFlush", queue, || on_host(queue).map(|queue| queue.flush()))
}

pub fn finish(queue: Handle<Queue>) -> cl_int {
    boundary::call("clFinish", queue, || {
        let queue = on_host(queue)?;
        queue.finish()?;
        queue.context().check_alive()
    })
}
