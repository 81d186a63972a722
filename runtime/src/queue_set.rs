//! What a context knows of its queues. It keeps none of them alive.

use std::sync::{Arc, Weak};

use clift_system::sync::Lock;
use opencl_sys::CL_QUEUE_ON_DEVICE_DEFAULT;

use crate::{Device, Queue};

#[derive(Default)]
pub struct QueueSet {
    all: Lock<Vec<Weak<Queue>>>,
    /// The default on-device queue of each device, which its address stands for.
    defaults: Lock<Vec<(usize, Weak<Queue>)>>,
}

fn key(device: &Arc<Device>) -> usize {
    Arc::as_ptr(device) as usize
}

impl QueueSet {
    /// Gives the queue back, unless it asks to be the default and its device has one already.
    pub(crate) fn add(&self, queue: Arc<Queue>) -> Arc<Queue> {
        let mut all = self.all.lock();
        if queue.flags() & CL_QUEUE_ON_DEVICE_DEFAULT != 0 {
            if let Some(default) = self.default_on(queue.device()) {
                return default;
            }
            self.set_default(&queue);
        }
        all.retain(|queue| queue.strong_count() > 0);
        all.push(Arc::downgrade(&queue));
        queue
    }

    pub fn default_on(&self, device: &Arc<Device>) -> Option<Arc<Queue>> {
        self.defaults.lock().iter().find(|(other, _)| *other == key(device))?.1.upgrade()
    }

    pub fn set_default(&self, queue: &Arc<Queue>) {
        let mut defaults = self.defaults.lock();
        defaults.retain(|(device, _)| *device != key(queue.device()));
        defaults.push((key(queue.device()), Arc::downgrade(queue)));
    }

    /// Waits for the commands that have been enqueued so far.
    pub(crate) fn wait_for_all(&self) {
        let all = self.all.lock().clone();
        all.iter().filter_map(Weak::upgrade).for_each(|queue| queue.wait_for_all());
    }
}
