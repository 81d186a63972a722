//! Contexts: a set of devices, and the host's ear for errors.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use clift_system::sync::Lock;
use opencl_sys::*;

use crate::memory::{SvmHeap, UsmTable};
use crate::queue_set::QueueSet;
use crate::{Destructors, Device, Event, Identity, Object, Result, ensure, schedule, settings};

pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub struct ContextOptions {
    /// The property list as the host gave it.
    pub properties: Vec<cl_context_properties>,
    pub listener: Option<Listener>,
    /// Local and private memory start as zeros.
    pub zero_memory: bool,
    pub terminable: bool,
}

pub struct Context {
    pub svm: SvmHeap,
    pub usm: UsmTable,
    pub queues: QueueSet,
    pub destructors: Destructors,
    identity: Identity,
    devices: Vec<Arc<Device>>,
    options: ContextOptions,
    terminated: AtomicBool,
    /// Termination must fail these, or the commands behind them would never end.
    user_events: Lock<Vec<Weak<Event>>>,
}

impl Object for Context {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        Some(self)
    }
}

impl Context {
    pub fn new(devices: Vec<Arc<Device>>, options: ContextOptions) -> Arc<Self> {
        let mut distinct = Vec::<Arc<Device>>::new();
        for device in devices {
            if !distinct.iter().any(|other| Arc::ptr_eq(other, &device)) {
                distinct.push(device);
            }
        }
        Arc::new(Self {
            svm: SvmHeap::default(),
            usm: UsmTable::default(),
            queues: QueueSet::default(),
            destructors: Destructors::default(),
            identity: Identity::default(),
            devices: distinct,
            options,
            terminated: AtomicBool::new(false),
            user_events: Lock::default(),
        })
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn options(&self) -> &ContextOptions {
        &self.options
    }

    pub fn check_device(&self, device: &Device) -> Result<()> {
        ensure!(device.places_in(&self.devices).next().is_some(), CL_INVALID_DEVICE, "device is not in the context");
        Ok(())
    }

    pub fn check_owns(&self, name: &str, object: &dyn Object) -> Result<()> {
        let ours = object.owner().is_some_and(|owner| std::ptr::eq(owner, self));
        ensure!(ours, CL_INVALID_CONTEXT, "{name} belongs to another context");
        Ok(())
    }

    /// Tells the host's callback and the log.
    pub fn report(&self, sentence: &str) {
        settings::log(sentence);
        if let Some(listener) = &self.options.listener {
            listener(sentence);
        }
    }

    pub fn check_alive(&self) -> Result<()> {
        ensure!(!self.terminated.load(Ordering::SeqCst), CL_CONTEXT_TERMINATED_KHR, "the context was terminated");
        Ok(())
    }

    /// Fails every command that has not ended, and refuses new ones.
    pub fn terminate(&self) -> Result<()> {
        ensure!(self.options.terminable, CL_INVALID_OPERATION, "context was not made with CL_CONTEXT_TERMINATE_KHR");
        let was_terminated = self.terminated.swap(true, Ordering::SeqCst);
        ensure!(!was_terminated, CL_CONTEXT_TERMINATED_KHR, "the context was terminated before");
        schedule::watchdog::look_now();
        let user_events = std::mem::take(&mut *self.user_events.lock());
        user_events.iter().filter_map(Weak::upgrade).for_each(|event| event.terminate());
        self.report("the context was terminated");
        Ok(())
    }

    pub(crate) fn note_user_event(&self, event: &Arc<Event>) {
        if self.options.terminable {
            let mut events = self.user_events.lock();
            events.retain(|event| event.strong_count() > 0);
            events.push(Arc::downgrade(event));
        }
    }
}
