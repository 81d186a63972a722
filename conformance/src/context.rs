//! A context with one queue.

use std::ptr::{null, null_mut};

use crate::sys::*;

use crate::{Object, Owned, check, create, device};

#[derive(Clone, Debug)]
pub struct Cl {
    queue: Owned,
    context: Owned,
}

impl Default for Cl {
    fn default() -> Self {
        Self::new()
    }
}

impl Cl {
    /// A new context, with an in-order queue.
    pub fn new() -> Self {
        let device = device();
        // SAFETY: there is one device, and no property or callback.
        let context = create(|status| unsafe { clCreateContext(null(), 1, &device, None, null_mut(), status) });
        Self::in_context(Owned::new(Object::Context, context), 0)
    }

    /// A new queue with these properties, in the given context.
    pub fn in_context(context: Owned, properties: cl_command_queue_properties) -> Self {
        // SAFETY: the handles are live. The old call also serves the drivers for OpenCL 1.2 that the benchmark runs.
        let queue = create(|status| unsafe { clCreateCommandQueue(context.raw(), device(), properties, status) });
        Self { queue: Owned::new(Object::Queue, queue), context }
    }

    /// The same context, with a new queue.
    pub fn with_queue(&self, properties: cl_command_queue_properties) -> Self {
        Self::in_context(self.context.clone(), properties)
    }

    pub fn device(&self) -> cl_device_id {
        device()
    }

    pub fn context(&self) -> cl_context {
        self.context.raw()
    }

    pub fn queue(&self) -> cl_command_queue {
        self.queue.raw()
    }

    #[track_caller]
    pub fn finish(&self) {
        // SAFETY: the queue is alive.
        check(unsafe { clFinish(self.queue()) });
    }
}
