//! The handler that turns a kernel's fault into a return from the trampoline, and passes on every other signal.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};
use std::{mem, ptr};

use libc::{SIGFPE, SIGILL, siginfo_t};

use super::signal_mask::{self, FAULTS};
use super::signals::current_action;
use super::stack;
use crate::arch;

/// Why and where a kernel's frames were abandoned.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub cause: Cause,
    /// The address of the instruction that the thread had reached.
    pub instruction: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Another thread called [`Thread::interrupt`].
    Interruption,
    StackOverflow,
    /// The address is absent if the CPU does not tell it.
    BadAccess(Option<usize>),
    BadInstruction,
}

/// What the handler knows of a thread that is inside [`catch`].
struct Catcher<'a> {
    may_interrupt: &'a dyn Fn(usize) -> bool,
    stack_bottom: usize,
    /// Zero outside the trampoline.
    resume_point: Cell<usize>,
    fault: Cell<Option<Fault>>,
}

struct Handler {
    /// Holds each thread's `Catcher`. A Rust thread-local could allocate when a handler first reads it.
    catcher_key: libc::pthread_key_t,
    previous: [libc::sigaction; FAULTS.len()],
}

static HANDLER: OnceLock<Handler> = OnceLock::new();

/// Installs the handler, unless that has been done. Call this as late as can be, to come after the host's own handlers.
pub fn install_handler() {
    static ONCE: Once = Once::new();
    // SAFETY: all zeros is a valid action. The handler has the signature that `SA_SIGINFO` asks for, and what it reads
    // is published before it can run.
    ONCE.call_once(|| unsafe {
        let mut catcher_key = 0;
        if libc::pthread_key_create(&mut catcher_key, None) != 0 {
            return;
        }
        HANDLER.get_or_init(|| Handler { catcher_key, previous: FAULTS.map(current_action) });
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
        FAULTS.iter().for_each(|&signal| _ = libc::sigaction(signal, &action, ptr::null_mut()));
    });
}

/// Readies this thread for the handler, and says whether the handler can run on it. If it cannot, a fault here would end
/// the process: the thread blocks the signal, or has a signal stack that is too small. This takes two system calls.
pub fn prepare_thread() -> bool {
    !signal_mask::blocks_a_fault() && stack::prepare_signal_stack()
}

/// Runs `body` in the default floating-point mode. If the handler is installed, `body` is abandoned at its first fault,
/// or at an interruption for whose instruction's address `may_interrupt` is true.
///
/// # Safety
/// No destructor runs for abandoned frames. So wherever `body` can fault or be interrupted, it holds no lock, and has
/// changed nothing that it would have to put back. `may_interrupt` is safe to call in a signal handler.
pub unsafe fn catch(may_interrupt: &dyn Fn(usize) -> bool, body: impl FnOnce()) -> Option<Fault> {
    /// Withdraws the catcher even if `body` panics.
    struct Announcement(libc::pthread_key_t);
    impl Drop for Announcement {
        fn drop(&mut self) {
            // SAFETY: the key is valid.
            unsafe { libc::pthread_setspecific(self.0, ptr::null()) };
        }
    }
    let catcher = Catcher {
        may_interrupt,
        stack_bottom: stack::bounds().start,
        resume_point: Cell::new(0),
        fault: Cell::new(None),
    };
    let _announcement = HANDLER.get().map(|handler| {
        // SAFETY: the key is valid, and the announcement is dropped before the catcher.
        unsafe { libc::pthread_setspecific(handler.catcher_key, (&raw const catcher).cast()) };
        Announcement(handler.catcher_key)
    });
    arch::call_through_trampoline(&catcher.resume_point, body);
    catcher.fault.get()
}

impl Catcher<'_> {
    fn diagnose(&self, signal: c_int, info: &siginfo_t) -> Cause {
        /// How far from the bottom of a stack the first refused access can lie. Large frames probe each page.
        const NEAR: usize = 64 << 10;
        if matches!(signal, SIGILL | SIGFPE) {
            return Cause::BadInstruction;
        }
        // SAFETY: a memory fault with such a code has an address.
        let address = (info.si_code > 0 && info.si_code != libc::SI_KERNEL).then(|| unsafe { info.si_addr() } as usize);
        let is_at_stack_bottom = |address: usize| self.stack_bottom != 0 && address.abs_diff(self.stack_bottom) < NEAR;
        if address.is_some_and(is_at_stack_bottom) { Cause::StackOverflow } else { Cause::BadAccess(address) }
    }
}

/// A thread of this process, as a target for interruptions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread(libc::pthread_t);

impl Thread {
    pub fn current() -> Self {
        // SAFETY: `pthread_self` has no requirements.
        Self(unsafe { libc::pthread_self() })
    }

    /// Stops the thread if it is in a [`catch`] that allows it. This borrows a fault signal that still has our
    /// handler, and does nothing if none has.
    ///
    /// # Safety
    /// The thread is alive.
    pub unsafe fn interrupt(self) {
        let is_ours = |&signal: &c_int| current_action(signal).sa_sigaction == on_signal as *const () as usize;
        if let Some(signal) = FAULTS.into_iter().find(is_ours) {
            // SAFETY: the caller vouches for the thread.
            unsafe { libc::pthread_sigqueue(self.0, signal, libc::sigval { sival_ptr: interruption_mark() }) };
        }
    }
}

/// The value that marks a signal as sent by [`Thread::interrupt`].
fn interruption_mark() -> *mut c_void {
    (&raw const HANDLER).cast_mut().cast()
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(handler) = HANDLER.get() else { return };
    // SAFETY: the key holds null or this thread's live `Catcher`.
    let catcher = unsafe { libc::pthread_getspecific(handler.catcher_key).cast::<Catcher>().as_ref() };
    let catcher = catcher.filter(|catcher| catcher.resume_point.get() != 0);
    // SAFETY: Linux passes valid structures.
    let (details, registers) = unsafe { (&*info, &mut *context.cast()) };
    let instruction = arch::instruction_address(registers);

    // SAFETY: a queued signal has a value.
    let is_interruption = details.si_code == libc::SI_QUEUE && unsafe { details.si_ptr() } == interruption_mark();
    // A handler that was installed after ours may pass a fault on by raising it again.
    let is_fault = details.si_code > 0 || details.si_code == libc::SI_TKILL;
    let (catcher, cause) = match catcher {
        Some(catcher) if is_interruption && (catcher.may_interrupt)(instruction) => (catcher, Cause::Interruption),
        _ if is_interruption => return,
        Some(catcher) if is_fault => (catcher, catcher.diagnose(signal, details)),
        _ => {
            let index = FAULTS.iter().position(|&fault| fault == signal).unwrap_or(0);
            // SAFETY: these are the handler's own arguments.
            return unsafe { pass_on(&handler.previous[index], signal, info, context) };
        }
    };
    catcher.fault.set(Some(Fault { cause, instruction }));
    arch::resume(registers, catcher.resume_point.replace(0));
}

/// Does what Linux would have done with the action from before ours.
///
/// # Safety
/// The other arguments are those of a running signal handler.
unsafe fn pass_on(previous: &libc::sigaction, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type Detailed = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    let has = |flag| previous.sa_flags & flag != 0;
    // SAFETY: these calls are all safe in a signal handler, and the flags tell the previous handler's type.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        match previous.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // On return the instruction faults again, and the core dump shows the true place.
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler => {
                let mut blocked = previous.sa_mask;
                if !has(libc::SA_NODEFER) {
                    libc::sigaddset(&mut blocked, signal);
                }
                libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, ptr::null_mut());
                if has(libc::SA_RESETHAND) {
                    libc::signal(signal, libc::SIG_DFL);
                }
                if has(libc::SA_SIGINFO) {
                    mem::transmute::<usize, Detailed>(handler)(signal, info, context);
                } else {
                    mem::transmute::<usize, Plain>(handler)(signal);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;
    use crate::linux::pages::{Pages, Purpose};
    use crate::linux::threads;

    fn descend(depth: u64) -> u64 {
        let frame = black_box([depth; 512]);
        if black_box(depth) == u64::MAX { 0 } else { descend(depth + 1) + black_box(&frame)[0] }
    }

    #[test]
    fn a_stack_overflow_is_caught_after_the_guards_for_data_have_run_out() {
        let _data: Vec<_> = (0..5000).map(|_| Pages::new(1, Purpose::Dense).unwrap()).collect();
        let overflow = || {
            // Rust gives a test's threads a signal stack, which is too small for our handler where the CPU has AMX.
            let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
            // SAFETY: disabling a signal stack has no requirements.
            unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
            install_handler();
            assert!(prepare_thread());
            // SAFETY: the frames own nothing.
            unsafe { catch(&|_| false, || _ = descend(0)) }
        };
        let fault = threads::run_on_new_thread("overflow", overflow).unwrap();
        assert_eq!(fault.map(|fault| fault.cause), Some(Cause::StackOverflow));
    }
}
