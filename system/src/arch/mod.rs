//! What differs between CPUs: the trampoline into kernels, and the registers that a signal handler reads and writes.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod registers;

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub(crate) use registers::{instruction_address, may_end_in_masked_access, resume};

/// Runs `body` in the default floating-point mode, and then puts the caller's mode back.
pub fn with_default_float_mode<T>(body: impl FnOnce() -> T) -> T {
    call_through_trampoline(&Cell::new(0), body).expect("no signal handler knows this resume point")
}

/// Runs `body` in the default floating-point mode. While it runs, `resume_point` holds what [`resume`] needs to abandon
/// it, in which case there is no result.
pub(crate) fn call_through_trampoline<T>(resume_point: &Cell<usize>, body: impl FnOnce() -> T) -> Option<T> {
    unsafe extern "C" fn start(body: *mut c_void) {
        // SAFETY: this is the `closure` below, which outlives the call.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() }
    }
    let mut body = Some(body);
    let mut outcome = None;
    // Unwinding through the trampoline would leave the kernels' floating-point mode, so a panic is carried across it.
    let mut closure: &mut dyn FnMut() = &mut || outcome = body.take().map(|body| catch_unwind(AssertUnwindSafe(body)));
    // SAFETY: `start` gets the type that it expects, and does not unwind.
    unsafe { registers::enter((&raw mut closure).cast(), start, resume_point.as_ptr()) };
    resume_point.set(0);
    outcome.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
}
