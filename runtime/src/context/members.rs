//! What a context knows of its queues and user events. It keeps none of them alive, and knows them only by these traits,
//! since they stand in a layer above it.

use std::any::Any;
use std::sync::{Arc, Weak};

use clift_system::sync::Lock;

use crate::Device;

pub(crate) trait QueueMember: Any + Send + Sync {
    /// Waits for the commands that have been enqueued so far.
    fn wait_until_idle(&self);
}

pub(crate) trait UserEventMember: Any + Send + Sync {
    /// Fails the event, unless the host has set its status.
    fn terminate(self: Arc<Self>);
}

/// A list that forgets what has died.
pub(crate) struct WeakList<T: ?Sized>(Lock<Vec<Weak<T>>>);

impl<T: ?Sized> Default for WeakList<T> {
    fn default() -> Self {
        Self(Lock::default())
    }
}

impl<T: ?Sized> WeakList<T> {
    pub fn add(&self, member: Weak<T>) {
        let mut members = self.0.lock();
        // Sweeping only when the list is full, and leaving it half empty, keeps adding cheap.
        if members.len() == members.capacity() {
            members.retain(|member| member.strong_count() > 0);
            let alive = members.len();
            members.reserve(alive);
        }
        members.push(member);
    }

    pub fn count(&self) -> usize {
        self.0.lock().iter().filter(|member| member.strong_count() > 0).count()
    }

    pub fn alive(&self) -> Vec<Arc<T>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}

/// What a kernel has for an on-device queue. They all behave alike, so it is only ever compared.
pub(crate) fn queue_word<T: ?Sized>(queue: *const T) -> u64 {
    queue.addr() as u64
}

/// The default on-device queue of each device.
#[derive(Default)]
pub(crate) struct DefaultQueues(Lock<Vec<DefaultQueue>>);

struct DefaultQueue {
    /// The queue keeps its device alive.
    device: Weak<Device>,
    queue: Weak<dyn QueueMember>,
}

impl DefaultQueues {
    pub fn get(&self, device: &Device) -> Option<Arc<dyn QueueMember>> {
        find(&self.0.lock(), device)
    }

    /// What `get_default_queue` gives a kernel.
    pub fn word(&self, device: &Device) -> Option<u64> {
        self.get(device).map(|queue| queue_word(Arc::as_ptr(&queue)))
    }

    pub fn set(&self, device: &Arc<Device>, queue: &Arc<dyn QueueMember>) {
        replace(&mut self.0.lock(), device, queue);
    }

    /// Makes `queue` the default unless the device has one, and gives the default.
    pub fn get_or_set(&self, device: &Arc<Device>, queue: &Arc<dyn QueueMember>) -> Arc<dyn QueueMember> {
        let mut defaults = self.0.lock();
        find(&defaults, device).unwrap_or_else(|| {
            replace(&mut defaults, device, queue);
            queue.clone()
        })
    }
}

fn find(defaults: &[DefaultQueue], device: &Device) -> Option<Arc<dyn QueueMember>> {
    defaults.iter().find(|default| std::ptr::eq(default.device.as_ptr(), device))?.queue.upgrade()
}

fn replace(defaults: &mut Vec<DefaultQueue>, device: &Arc<Device>, queue: &Arc<dyn QueueMember>) {
    defaults.retain(|default| default.device.as_ptr() != Arc::as_ptr(device));
    defaults.push(DefaultQueue { device: Arc::downgrade(device), queue: Arc::downgrade(queue) });
}
