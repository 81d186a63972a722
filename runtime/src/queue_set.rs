//! What a context knows of its queues. It keeps none of them alive.

use std::sync::{Arc, Weak};

use crate::Queue;
use crate::process::Lock;

#[derive(Default)]
pub struct QueueSet {
    all: Lock<Vec<Weak<Queue>>>,
}

impl QueueSet {
    pub(crate) fn add(&self, queue: &Arc<Queue>) {
        let mut all = self.all.lock();
        all.retain(|queue| queue.strong_count() > 0);
        all.push(Arc::downgrade(queue));
    }

    /// Waits for the commands that have been enqueued so far.
    pub(crate) fn wait_for_all(&self) {
        let all = self.all.lock().clone();
        all.iter().filter_map(Weak::upgrade).for_each(|queue| queue.wait_for_all());
    }
}
