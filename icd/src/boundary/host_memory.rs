//! Pointers to the host's memory that a command or an object uses after the call has returned.

use std::ffi::c_void;

use clift_runtime::command::Place;
use clift_runtime::storage::Layout;
use clift_runtime::{Context, Result};
use opencl_sys::cl_int;

use super::pointers::{Array, PointerTo, StandsFor};
use super::signature::parameters;

parameters! {
    impl[P: PointerTo<u8>] Address = |pointer: P| Address(pointer.typed() as usize);
    impl[P: PointerTo<u8>] HostRange = |size: usize, pointer: P| HostRange::new(pointer, size);
    impl[P: PointerTo<u8>] HostRange = |pointer: P, size: usize| HostRange::new(pointer, size);
    impl[] HostCopy = |to: *mut c_void, from: *const c_void, size: usize| {
        HostCopy { to: HostRange::new(to, size), from: HostRange::new(from, size) }
    };
    impl[] HostFill = |to: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize| {
        HostFill { to: HostRange::new(to, size), pattern: Array::new(pattern.cast(), pattern_size) }
    };
    impl[] HostSet = |to: *mut c_void, value: cl_int, size: usize| HostSet { to: HostRange::new(to, size), value };
}

/// A pointer with no size beside it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(usize);

// SAFETY: it is one word.
unsafe impl StandsFor<*const c_void> for Address {}
// SAFETY: it is one word.
unsafe impl StandsFor<*mut c_void> for Address {}

impl Address {
    pub fn get(self) -> usize {
        self.0
    }

    pub fn empty_range(self) -> HostRange {
        HostRange { address: self.0, size: 0 }
    }

    /// # Safety
    /// The specification has the host leave `size` bytes here to the call's command.
    pub unsafe fn range(self, size: usize) -> HostRange {
        HostRange { address: self.0, size }
    }
}

/// Null, or bytes that the host leaves to the call's command until it ends.
#[derive(Clone, Copy)]
pub struct HostRange {
    address: usize,
    size: usize,
}

impl HostRange {
    fn new(pointer: impl PointerTo<u8>, size: usize) -> Self {
        Self { address: pointer.typed() as usize, size }
    }

    pub fn address(self) -> usize {
        self.address
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn place(self, name: &str) -> Result<Place> {
        // SAFETY: the host passed this size with this address.
        unsafe { Place::in_host(name, self.address, Layout::linear(0, self.size)) }
    }

    /// As `place`, for bytes that may lie in an allocation of shared virtual memory, and must then fit it.
    pub fn shared_place(self, name: &str, context: &Context) -> Result<Place> {
        // SAFETY: the host passed this size with this address.
        unsafe { Place::shared(context, name, self.address, self.size) }
    }
}

/// The arguments of `memcpy`.
pub struct HostCopy {
    pub to: HostRange,
    pub from: HostRange,
}

/// The arguments of a fill: the address, the pattern, the pattern's size and the range's size.
pub struct HostFill {
    pub to: HostRange,
    pub pattern: Array<u8>,
}

/// The arguments of `memset`.
pub struct HostSet {
    pub to: HostRange,
    pub value: cl_int,
}
