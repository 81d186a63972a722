//! Bounds the stack, memory and time of a [server](super::server), and tells its client why it died.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{io, mem, ptr};

use super::server::{self, die};
use super::signal_mask::FAULTS;
use super::{resource_limits, signals};

const TICKS_IN_SECOND: u32 = 10;
const SIGNAL_STACK_BYTES: usize = 64 << 10;

/// Each limit, with the last words for passing it.
pub struct ServerLimits {
    pub stack_bytes: usize,
    pub stack_overflow: &'static str,
    pub memory_bytes: u64,
    pub out_of_memory: &'static str,
    /// For one call of [`timed`].
    pub seconds: u32,
    pub timeout: &'static str,
    /// The last words for any other fault.
    pub crash: &'static str,
}

struct Installed {
    limits: &'static ServerLimits,
    stack_top: usize,
}

static INSTALLED: OnceLock<Installed> = OnceLock::new();
static TICKS: AtomicU32 = AtomicU32::new(0);

/// Call this on the main thread, which must do all of the work.
pub fn install(limits: &'static ServerLimits) {
    let stack_top = ptr::from_ref(&limits).addr();
    INSTALLED.get_or_init(|| Installed { limits, stack_top });
    resource_limits::set_stack(limits.stack_bytes as u64);
    resource_limits::lower_data(limits.memory_bytes);

    let signal_stack = vec![0u8; SIGNAL_STACK_BYTES].leak();
    let signal_stack =
        libc::stack_t { ss_sp: signal_stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
    // SAFETY: the stack is never freed. All zeros is a valid action, and the handler makes only calls that are safe in one.
    unsafe {
        libc::sigaltstack(&signal_stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        for signal in FAULTS.into_iter().chain([libc::SIGABRT, libc::SIGALRM]) {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
    // The keeper starts its program with every signal blocked.
    signals::unblock_all();
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    let Some(&Installed { limits, stack_top }) = INSTALLED.get() else { return };
    // SAFETY: reading the address is harmless for any signal.
    let depth = stack_top.wrapping_sub(unsafe { info.si_addr() }.addr());
    let last_words = match signal {
        libc::SIGALRM => return tick(limits),
        libc::SIGSEGV if depth < 2 * limits.stack_bytes => limits.stack_overflow,
        // Rust aborts when `malloc` fails.
        libc::SIGABRT if io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) => limits.out_of_memory,
        _ => limits.crash,
    };
    die(&[last_words.as_bytes()])
}

fn tick(limits: &ServerLimits) {
    if server::has_client_hung_up() {
        server::exit();
    }
    if TICKS.fetch_add(1, Ordering::Relaxed) >= limits.seconds * TICKS_IN_SECOND {
        die(&[limits.timeout.as_bytes()]);
    }
}

/// Does some work under the time limit, and ends the process if the client goes away meanwhile.
pub fn timed<T>(work: impl FnOnce() -> T) -> T {
    TICKS.store(0, Ordering::Relaxed);
    set_timer(1_000_000 / TICKS_IN_SECOND);
    let result = work();
    set_timer(0);
    result
}

/// A period of zero stops the timer.
fn set_timer(microseconds: u32) {
    let period = libc::timeval { tv_sec: 0, tv_usec: microseconds.into() };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: the first pointer is valid, and the second may be null.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut()) };
}
