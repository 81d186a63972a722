//! Status codes, and handles that release themselves.

use std::ffi::c_void;

use crate::sys::*;

/// Panics unless a call succeeded.
#[track_caller]
pub fn check(status: cl_int) {
    assert_eq!(status, CL_SUCCESS, "an OpenCL call failed");
}

/// Calls a function that reports through its last parameter: `try_create(|status| clCreateBuffer(…, status))`.
pub fn try_create<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T, cl_int> {
    let mut status = cl_int::MIN;
    let value = call(&mut status);
    if status == CL_SUCCESS { Ok(value) } else { Err(status) }
}

#[track_caller]
pub fn create<T>(call: impl FnOnce(*mut cl_int) -> T) -> T {
    try_create(call).expect("an OpenCL call failed")
}

/// The kinds of object that count references.
#[derive(Clone, Copy, Debug)]
pub enum Object {
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

type Count = unsafe extern "system" fn(*mut c_void) -> cl_int;

impl Object {
    fn retain_and_release(self) -> (Count, Count) {
        match self {
            Self::Context => (clRetainContext, clReleaseContext),
            Self::Queue => (clRetainCommandQueue, clReleaseCommandQueue),
            Self::Memory => (clRetainMemObject, clReleaseMemObject),
            Self::Sampler => (clRetainSampler, clReleaseSampler),
            Self::Program => (clRetainProgram, clReleaseProgram),
            Self::Kernel => (clRetainKernel, clReleaseKernel),
            Self::Event => (clRetainEvent, clReleaseEvent),
        }
    }
}

/// One reference to an object. Memory objects and samplers can be kernel arguments.
#[derive(Debug)]
pub struct Owned {
    kind: Object,
    address: usize,
}

impl Owned {
    /// Takes over a reference.
    pub fn new(kind: Object, raw: *mut c_void) -> Self {
        Self { kind, address: raw as usize }
    }

    pub fn raw(&self) -> *mut c_void {
        self.address as *mut c_void
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(&self.address)
    }
}

impl Clone for Owned {
    fn clone(&self) -> Self {
        // SAFETY: our reference keeps the object alive.
        check(unsafe { self.kind.retain_and_release().0(self.raw()) });
        Self { kind: self.kind, address: self.address }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this gives up our own reference.
        let status = unsafe { self.kind.retain_and_release().1(self.raw()) };
        if !std::thread::panicking() {
            assert_eq!(status, CL_SUCCESS, "releasing a {:?} failed", self.kind);
        }
    }
}
