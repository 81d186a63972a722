//! The handler that turns a kernel's fault into a return from the trampoline, and passes on every other signal.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use clift_codegen::Launch;
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, siginfo_t, sigset_t};

use super::arch;
use crate::settings;

const FAULTS: [c_int; 4] = [SIGILL, SIGFPE, SIGBUS, SIGSEGV];

/// Why a kernel's frames were abandoned.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Interrupted,
    StackOverflow,
    /// The address is absent if the CPU does not tell it.
    BadAccess {
        address: Option<usize>,
        instruction: usize,
    },
    BadInstruction {
        instruction: usize,
    },
}

/// A thread's stay in a kernel.
pub(super) struct Visit<'a> {
    pub launch: &'a Launch,
    pub stack_bottom: usize,
    /// Zero outside the trampoline.
    pub resume_point: Cell<usize>,
    pub stop: Cell<Option<Stop>>,
}

struct Handling {
    /// Holds each thread's `Visit`. A Rust thread-local could allocate when a handler first reads it.
    visit_key: libc::pthread_key_t,
    previous: [libc::sigaction; FAULTS.len()],
}

static HANDLING: OnceLock<Option<Handling>> = OnceLock::new();

/// Installs the handler before the first kernel runs: as late as can be, to come after the host's own.
fn handling() -> Option<&'static Handling> {
    static INSTALLED: OnceLock<()> = OnceLock::new();
    // SAFETY: all zeros is a valid `sigaction` and key, and these calls only write to them.
    let handling = HANDLING.get_or_init(|| unsafe {
        let mut visit_key = 0;
        let wanted = settings::get().fault_handler != Some(false);
        (wanted && libc::pthread_key_create(&mut visit_key, None) == 0)
            .then(|| Handling { visit_key, previous: FAULTS.map(current_action) })
    });
    let handling = handling.as_ref()?;
    // SAFETY: the handler has the signature that `SA_SIGINFO` asks for, and what it reads is now published.
    INSTALLED.get_or_init(|| unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
        FAULTS.iter().for_each(|&signal| _ = libc::sigaction(signal, &action, ptr::null_mut()));
    });
    Some(handling)
}

fn current_action(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the call only writes to it.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

impl Visit<'_> {
    /// Makes this visit known to the handler during `body`.
    pub fn announced(&self, body: impl FnOnce()) {
        let Some(handling) = handling() else { return body() };
        // SAFETY: the key is valid, and the pointer is taken back before the visit ends.
        let set = |visit: *const Self| unsafe { libc::pthread_setspecific(handling.visit_key, visit.cast()) };
        set(self);
        body();
        set(ptr::null());
    }

    fn diagnose(&self, signal: c_int, info: &siginfo_t, instruction: usize) -> Stop {
        /// How far below the stack its guard reaches.
        const GUARD: usize = 64 << 10;
        if matches!(signal, SIGILL | SIGFPE) {
            return Stop::BadInstruction { instruction };
        }
        // SAFETY: a memory fault with such a code has an address.
        let address = (info.si_code > 0 && info.si_code != libc::SI_KERNEL).then(|| unsafe { info.si_addr() } as usize);
        match address {
            Some(address) if (self.stack_bottom - GUARD..self.stack_bottom).contains(&address) => Stop::StackOverflow,
            _ => Stop::BadAccess { address, instruction },
        }
    }
}

/// The value that marks a signal as sent by `interrupt`.
fn interruption_mark() -> *mut c_void {
    (&raw const HANDLING).cast_mut().cast()
}

/// Stops a thread if it is in a kernel's own code, where it holds no lock. This borrows a fault signal that still has
/// our handler, and does nothing if none has.
///
/// # Safety
/// The thread is alive.
pub unsafe fn interrupt(thread: libc::pthread_t) {
    let ours = |&signal: &c_int| current_action(signal).sa_sigaction == on_signal as *const () as usize;
    if let Some(signal) = FAULTS.into_iter().find(ours) {
        // SAFETY: the caller vouches for the thread.
        unsafe { libc::pthread_sigqueue(thread, signal, libc::sigval { sival_ptr: interruption_mark() }) };
    }
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(Some(handling)) = HANDLING.get() else { return };
    // SAFETY: Linux passes valid structures, and the key holds null or this thread's live `Visit`.
    let (details, registers, visit) = unsafe {
        let visit = libc::pthread_getspecific(handling.visit_key).cast::<Visit>().as_ref();
        (&*info, &mut *context.cast(), visit.filter(|visit| visit.resume_point.get() != 0))
    };
    // SAFETY: a queued signal has a value.
    let is_interruption = details.si_code == libc::SI_QUEUE && unsafe { details.si_ptr() } == interruption_mark();
    // A handler that was installed after ours may pass a fault on by raising it again.
    let is_fault = details.si_code > 0 || details.si_code == libc::SI_TKILL;
    let instruction = arch::instruction_address(registers);
    let (visit, stop) = match visit {
        Some(visit) if is_interruption && visit.launch.addresses().contains(&instruction) => (visit, Stop::Interrupted),
        _ if is_interruption => return,
        Some(visit) if is_fault => (visit, visit.diagnose(signal, details, instruction)),
        _ => {
            let index = FAULTS.iter().position(|&fault| fault == signal).unwrap_or(0);
            // SAFETY: these are the handler's own arguments.
            return unsafe { pass_on(&handling.previous[index], signal, info, context) };
        }
    };
    visit.stop.set(Some(stop));
    arch::resume(registers, visit.resume_point.replace(0));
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

fn swap_mask(mask: Option<&sigset_t>) -> sigset_t {
    // SAFETY: all zeros is a valid set, and the call reads and writes only these two.
    unsafe {
        let mut before = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_SETMASK, mask.map_or(ptr::null(), ptr::from_ref), &mut before);
        before
    }
}

/// Blocks every signal but faults during `body`. Threads that it starts inherit that.
pub fn with_only_fault_signals<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and these calls only change it.
    let mask = unsafe {
        let mut mask = mem::zeroed();
        libc::sigfillset(&mut mask);
        FAULTS.iter().for_each(|&signal| _ = libc::sigdelset(&mut mask, signal));
        mask
    };
    let before = swap_mask(Some(&mask));
    let result = body();
    swap_mask(Some(&before));
    result
}

/// A fault on a thread that blocks its signal ends the process, so such a thread must run no kernel. Each thread is
/// asked once.
pub fn thread_takes_faults() -> bool {
    thread_local! {
        static TAKES_FAULTS: bool = {
            let mask = swap_mask(None);
            // SAFETY: the set is initialized.
            FAULTS.iter().all(|&signal| unsafe { libc::sigismember(&mask, signal) } == 0)
        };
    }
    TAKES_FAULTS.with(|&takes| takes)
}
