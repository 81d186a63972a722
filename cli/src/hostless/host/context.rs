//! A context with one queue, and the objects that have been made in it.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use opencl_sys::*;

use crate::files;
use crate::opencl::{Library, Platform, call, error_name};

/// What the driver last told the context's callback.
static EXPLANATION: Mutex<String> = Mutex::new(String::new());

extern "C" fn hear(sentence: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    if let Ok(mut explanation) = EXPLANATION.lock() {
        // SAFETY: a driver passes a C string.
        *explanation = format!(": {}", unsafe { CStr::from_ptr(sentence) }.to_string_lossy().trim_end());
    }
}

/// Turns a call's status into an error that has the driver's own explanation, if it gave one.
pub(super) fn check(status: cl_int, step: &str) -> Result<()> {
    let explanation = EXPLANATION.lock().map(|mut it| std::mem::take(&mut *it)).unwrap_or_default();
    if status != CL_SUCCESS {
        bail!("{step} failed with {}{explanation}", error_name(status));
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Context,
    Queue,
    Program,
    Kernel,
    Memory,
    Svm,
    Sampler,
    Event,
}

pub struct Host {
    pub(super) platform: Platform,
    pub(super) device: cl_device_id,
    pub(super) context: cl_context,
    pub(super) queue: cl_command_queue,
    pub is_clift: bool,
    /// What to release at the end, so that checking mode finds no fault with this host.
    owned: RefCell<Vec<(Kind, *mut c_void)>>,
}

impl Host {
    /// The command calls its own driver directly, so no loader or variable can lead it to another.
    pub fn on_clift(zeroes_memory: bool) -> Result<Self> {
        let platform = Library::open(&files::library()?)?.platform_of_driver()?;
        Self::open(platform, *platform.devices()?.first().context("Clift has no device")?, zeroes_memory)
    }

    pub fn open(platform: Platform, device: cl_device_id, zeroes_memory: bool) -> Result<Self> {
        let is_clift = platform.name()? == "Clift";
        let mut host =
            Self { platform, device, context: null_mut(), queue: null_mut(), is_clift, owned: RefCell::default() };
        let spaces = CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR | CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;
        let zeroing = [CL_CONTEXT_MEMORY_INITIALIZE_KHR as cl_context_properties, spaces as cl_context_properties, 0];
        let properties = if zeroes_memory { zeroing.as_ptr() } else { null() };
        host.context = host.create(Kind::Context, "making a context", |status| {
            Ok(call!(platform, clCreateContext(properties, 1, &device, Some(hear), null_mut(), status)))
        })?;
        host.queue = host.create(Kind::Queue, "making a queue", |status| {
            Ok(call!(platform, clCreateCommandQueue(host.context, device, 0, status)))
        })?;
        Ok(host)
    }

    pub fn name(&self) -> Result<String> {
        self.platform.full_name_of(self.device)
    }

    /// Makes an object with a call that stores its status.
    pub(super) fn create(
        &self,
        kind: Kind,
        step: &str,
        make: impl FnOnce(*mut cl_int) -> Result<*mut c_void>,
    ) -> Result<*mut c_void> {
        let mut status = CL_SUCCESS;
        let object = make(&mut status)?;
        self.own(kind, object);
        check(status, step)?;
        Ok(object)
    }

    pub(super) fn own(&self, kind: Kind, object: *mut c_void) {
        self.owned.borrow_mut().extend((!object.is_null()).then_some((kind, object)));
    }

    fn release(&self, kind: Kind, object: *mut c_void) -> Result<()> {
        let platform = self.platform;
        match kind {
            Kind::Context => _ = call!(platform, clReleaseContext(object)),
            Kind::Queue => _ = call!(platform, clReleaseCommandQueue(object)),
            Kind::Program => _ = call!(platform, clReleaseProgram(object)),
            Kind::Kernel => _ = call!(platform, clReleaseKernel(object)),
            Kind::Memory => _ = call!(platform, clReleaseMemObject(object)),
            Kind::Svm => call!(platform, clSVMFree(self.context, object)),
            Kind::Sampler => _ = call!(platform, clReleaseSampler(object)),
            Kind::Event => _ = call!(platform, clReleaseEvent(object)),
        }
        Ok(())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        for (kind, object) in self.owned.take().into_iter().rev() {
            // The command is about to end, and has nothing to do about a failure.
            let _ = self.release(kind, object);
        }
    }
}
