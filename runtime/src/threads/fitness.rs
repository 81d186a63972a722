//! Which threads may run kernels and the code generator.
//!
//! The driver's own threads always may. A thread of the host may if its stack has room and, for a kernel, if a fault on
//! it would reach our handler. Otherwise the work goes to a thread of ours.

use std::cell::Cell;

use clift_system::{clock, faults, stack, threads, with_default_float_mode};
use opencl_sys::CL_OUT_OF_RESOURCES;

use crate::{Result, error, settings};

/// Four times the most that the code generator needs. Kernels need less, since their private arrays lie elsewhere.
const STACK_NEEDED: usize = 4 << 20;

/// Asking Linux about a thread's signals takes a third as long as a small launch does, so launches that follow one
/// another this closely share one answer.
const ANSWER_NANOSECONDS: u64 = 20_000;

fn handles_faults() -> bool {
    settings::get().fault_handler
}

/// Whether a kernel may run on this thread. The thread is then ready for one.
pub fn may_run_kernels() -> bool {
    thread_local! {
        /// Until when this thread counts as ready for faults.
        static READY_UNTIL: Cell<u64> = const { Cell::new(0) };
    }
    if stack::room() < STACK_NEEDED {
        return false;
    }
    let now = clock::now();
    if !handles_faults() || now < READY_UNTIL.get() {
        return true;
    }
    let is_ready = faults::prepare_thread();
    READY_UNTIL.set(if is_ready { now + ANSWER_NANOSECONDS } else { 0 });
    is_ready
}

/// Installs the fault handler if it is wanted, and readies this thread for it if that has never been done.
pub fn expect_faults() {
    thread_local! {
        static IS_PREPARED: Cell<bool> = const { Cell::new(false) };
    }
    if !IS_PREPARED.replace(true) && handles_faults() {
        faults::install_handler();
        faults::prepare_thread();
    }
}

/// Runs the code generator, which needs a deep stack and the default floating-point mode, for whichever thread asks.
pub fn run_code_generator<T: Send>(body: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    here_or_on_new_thread(stack::room() >= STACK_NEEDED, || with_default_float_mode(body))
}

/// Runs a kernel outside any queue, for whichever thread asks.
pub fn run_kernel(body: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    here_or_on_new_thread(may_run_kernels(), body)
}

fn here_or_on_new_thread<T: Send>(is_fit: bool, body: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if is_fit {
        return body();
    }
    let outcome = threads::run_on_new_thread("clift-deputy", body);
    outcome.map_err(|reason| error!(CL_OUT_OF_RESOURCES, "cannot start a thread: {reason}"))?
}
