//! Contexts: a set of devices, the allocations that they share, and the host's callback for errors.

mod graphics;
mod members;
mod object;
mod usm;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use clift_builtins::PrintfListener;
use clift_device::{CoreFeature, Description, Extension, FeatureSet, Limits};
use clift_graphics::Link;
use graphics::EglLinks;
pub use graphics::open_link;
use members::{DefaultQueues, WeakList};
pub(crate) use members::{QueueMember, UserEventMember, queue_word};
pub use object::Object;
use opencl_sys::*;
pub use usm::{Unified, UsmTable};

use crate::storage::{MemFlags, SvmHeap};
use crate::threads::watchdog::{self, Watch};
use crate::{Destructors, Device, Identity, Result, ensure, settings};

pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub struct ContextOptions {
    /// The property list as the host gave it.
    pub properties: Vec<cl_context_properties>,
    pub listener: Option<Listener>,
    /// Local and private memory start as zeros.
    pub zero_memory: bool,
    pub terminable: bool,
    /// It gets what kernels print, in place of standard output.
    pub printf_listener: Option<PrintfListener>,
    /// The link to the share group of OpenGL that the context is made from.
    pub gl: Option<Arc<Link>>,
}

pub struct Context {
    pub svm: SvmHeap,
    pub usm: UsmTable,
    pub destructors: Destructors,
    pub(crate) queues: WeakList<dyn QueueMember>,
    pub(crate) default_queues: DefaultQueues,
    /// How many on-device queues are alive.
    pub(crate) device_queue_count: AtomicU32,
    /// Termination must fail these, or the commands behind them would never end. A release to OpenGL must not wait for
    /// them for ever.
    pub(crate) user_events: WeakList<dyn UserEventMember>,
    /// Whether any memory object has been made from one of another API.
    pub(crate) has_foreign_memory: AtomicBool,
    egl_links: EglLinks,
    identity: Identity,
    devices: Vec<Arc<Device>>,
    options: ContextOptions,
    terminated: Arc<AtomicBool>,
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
            queues: WeakList::default(),
            default_queues: DefaultQueues::default(),
            device_queue_count: AtomicU32::new(0),
            destructors: Destructors::default(),
            identity: Identity::default(),
            devices: distinct,
            options,
            terminated: Arc::default(),
            user_events: WeakList::default(),
            has_foreign_memory: AtomicBool::new(false),
            egl_links: EglLinks::default(),
        })
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn limits(&self) -> &Limits {
        &self.description().limits
    }

    /// The devices are all parts of one, and share its description.
    pub fn description(&self) -> &Description {
        self.devices[0].description()
    }

    pub fn features(&self) -> &FeatureSet {
        &self.description().features
    }

    /// Fails with the error that the specification names for most calls of an optional feature.
    pub fn require(&self, feature: CoreFeature) -> Result<()> {
        ensure!(self.features().has(feature), CL_INVALID_OPERATION, "the device lacks the feature {}", feature.name());
        Ok(())
    }

    pub fn require_extension(&self, extension: Extension, code: cl_int) -> Result<()> {
        ensure!(self.features().has_extension(extension), code, "the device lacks {}", extension.name());
        Ok(())
    }

    /// Refuses the flags of an extension that the device lacks.
    pub fn parse_flags(&self, bits: cl_mem_flags) -> Result<MemFlags> {
        let flags = MemFlags::parse(bits)?;
        if flags.contains(MemFlags::IMMUTABLE_EXT) {
            self.require_extension(Extension::ImmutableMemory, CL_INVALID_VALUE)?;
        }
        Ok(flags)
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
        watchdog::look_now();
        self.user_events.alive().into_iter().for_each(UserEventMember::terminate);
        self.report("the context was terminated");
        Ok(())
    }

    pub(crate) fn note_user_event(&self, event: &Arc<impl UserEventMember + 'static>) {
        if self.options.terminable || self.options.gl.is_some() {
            self.user_events.add(Arc::downgrade(event) as _);
        }
    }

    /// Has the watchdog look after a launch, if a timeout or a termination may have to end it.
    pub(crate) fn watch_launch(&self) -> Option<Watch> {
        Watch::start_if_needed(self.options.terminable.then_some(&self.terminated))
    }
}
