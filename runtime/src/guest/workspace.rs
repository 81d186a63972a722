//! What a thread needs to run kernels: a stack, a signal stack, and scratch memory. Each thread keeps its own.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::{io, mem, ptr};

use clift_codegen::Launch;
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::arch;
use super::signals::{Stop, Visit};
use crate::memory::Pages;
use crate::{Error, Result, catch_panic, error};

const STACK_SIZE: usize = 16 << 20;
const SIGNAL_STACK_SIZE: usize = 256 << 10;
const LEAST_SCRATCH: usize = 64 << 10;
/// More scratch than this is given back after each launch.
const MOST_KEPT_SCRATCH: usize = 16 << 20;

pub struct Workspace {
    stack: Pages,
    scratch: Pages,
    signal_stack: Option<SignalStack>,
}

thread_local! {
    static IDLE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// Runs a compiler, which needs a deep stack and the default floating-point mode, from whichever thread asks.
pub fn on_own_stack<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    Workspace::borrow(|workspace| {
        let mut result = None;
        workspace.call(&Cell::new(0), || result = Some(catch_panic(body)));
        result.expect("the trampoline calls its body")
    })
}

impl Workspace {
    /// A thread whose thread-locals are gone, as in an exit handler, gets a workspace for just this call.
    pub fn borrow<T>(body: impl FnOnce(&mut Workspace) -> Result<T>) -> Result<T> {
        let mut workspace = match IDLE.try_with(Cell::take).ok().flatten() {
            Some(workspace) => workspace,
            None => Box::new(Self { stack: map(STACK_SIZE)?, scratch: map(LEAST_SCRATCH)?, signal_stack: None }),
        };
        let result = body(&mut workspace);
        if workspace.scratch.size() > MOST_KEPT_SCRATCH {
            workspace.scratch = map(LEAST_SCRATCH)?;
        }
        let _ = IDLE.try_with(|idle| idle.set(Some(workspace)));
        result
    }

    /// Runs a launch's tasks until they run out or one faults. Checking mode gets `shadow_size` zeros before the
    /// scratch.
    ///
    /// # Safety
    /// The launch's arguments are valid, and `shadow_size` keeps the scratch aligned.
    pub unsafe fn run(
        &mut self,
        launch: &Launch,
        tasks: &mut dyn Iterator<Item = Range<u64>>,
        zero_memory: bool,
        shadow_size: usize,
    ) -> Result<Option<Stop>> {
        let scratch_size = launch.scratch_size();
        if self.scratch.size() < scratch_size + shadow_size {
            self.scratch = map(scratch_size + shadow_size)?;
        }
        if self.signal_stack.is_none() {
            self.signal_stack = Some(SignalStack::install()?);
        }
        // SAFETY: the mapping has room for both.
        unsafe { (self.scratch.start() as *mut u8).write_bytes(0, shadow_size) };
        let scratch = (self.scratch.start() + shadow_size) as *mut u8;
        let visit =
            Visit { launch, stack_bottom: self.stack.start(), resume_point: Cell::new(0), stop: Cell::new(None) };
        // SAFETY: the scratch is this thread's, page-aligned and large enough, and the trampoline sets the mode.
        let run = |tasks: Range<u64>| unsafe {
            if !zero_memory {
                return launch.run(tasks, scratch);
            }
            for task in tasks {
                scratch.write_bytes(0, scratch_size);
                launch.run(task..task + 1, scratch);
            }
        };
        let mut outcome = Ok(());
        let run_all = || {
            tasks.for_each(run);
            Ok(())
        };
        visit.announced(|| self.call(&visit.resume_point, || outcome = catch_panic(run_all)));
        outcome.map(|()| visit.stop.get())
    }

    /// Calls `body` through the trampoline. It must not unwind.
    fn call<F: FnOnce()>(&mut self, resume_point: &Cell<usize>, body: F) {
        unsafe extern "C" fn start<F: FnOnce()>(body: *mut c_void) {
            // SAFETY: this is the `Option` below.
            if let Some(body) = unsafe { (*body.cast::<Option<F>>()).take() } {
                body();
            }
        }
        let mut body = Some(body);
        // SAFETY: the stack ends on a page boundary, and the borrow of `self` keeps others off it.
        unsafe { arch::enter((&raw mut body).cast(), start::<F>, self.stack.end(), resume_point.as_ptr()) };
        resume_point.set(0);
    }
}

/// Where the handler runs when the kernel's stack is full. A thread that has one from the host keeps it.
struct SignalStack(Option<Pages>);

impl SignalStack {
    fn current() -> libc::stack_t {
        // SAFETY: all zeros is a valid `stack_t`, and the call only writes to it.
        unsafe {
            let mut current = mem::zeroed();
            libc::sigaltstack(ptr::null(), &mut current);
            current
        }
    }

    fn install() -> Result<Self> {
        if Self::current().ss_flags & libc::SS_DISABLE == 0 || crate::settings::get().fault_handler == Some(false) {
            return Ok(Self(None));
        }
        let pages = map(SIGNAL_STACK_SIZE)?;
        let stack = libc::stack_t { ss_sp: pages.start() as *mut _, ss_flags: 0, ss_size: pages.size() };
        // SAFETY: `drop` takes the stack back before its pages go.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        Ok(Self(Some(pages)))
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if self.0.as_ref().is_some_and(|pages| pages.start() == Self::current().ss_sp as usize) {
            let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
            // SAFETY: disabling a signal stack has no requirements.
            unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
        }
    }
}

fn map(size: usize) -> Result<Pages> {
    let failed = |reason: io::Error| -> Error {
        error!(CL_OUT_OF_RESOURCES, "cannot map {size} bytes for a thread's stack or private memory: {reason}")
    };
    Pages::new(size).map_err(failed)
}
