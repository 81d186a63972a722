//! Bounds a build's time, memory and nesting, and turns every way of dying into a sentence for the build log.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

const STACK_BYTES: usize = 16 << 20;
const TOO_DEEP: &str = "the source nests too deeply: compiling it passed the limit of 16 MiB of stack";
const MEMORY_BYTES: u64 = 2 << 30;
const TOO_LARGE: &str = "the compiler ran out of memory; its limit is 2 GiB, or the host's own if that is lower";
pub const MACRO_TOKENS: usize = 10_000_000;
const TOO_MANY_TOKENS: &str = "the expansion of one macro passed the limit of 10 million tokens";
const SECONDS: u32 = 600;
const TOO_LONG: &str = "the build passed the limit of 600 seconds";
/// A process that has ever been this large ends after its job, so that a big build leaves no big process. A new one
/// also starts sooner than this one would have freed its memory.
const RETIREMENT_KIB: i64 = 128 << 10;
const TICKS_IN_SECOND: u32 = 10;
const SIGNAL_STACK_BYTES: usize = 64 << 10;

static STACK_TOP: AtomicUsize = AtomicUsize::new(0);
static TICKS: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    fn clift_on_no_memory(handler: extern "C" fn());
}

/// Ends at once. Running LLVM's destructors would only keep the host waiting.
pub fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

/// Sends last words to the client. It may be called from a signal handler.
fn die(words: &[&[u8]]) -> ! {
    for part in words {
        // SAFETY: the pointer and length are those of a slice.
        unsafe { libc::write(libc::STDIN_FILENO, part.as_ptr().cast(), part.len()) };
    }
    exit()
}

/// Sheds what the process inherited from its host, and sets the limits.
pub fn install() {
    let null = File::options().write(true).open("/dev/null");
    STACK_TOP.store(std::ptr::from_ref(&null).addr(), Relaxed);
    let signal_stack = vec![0u8; SIGNAL_STACK_BYTES].leak().as_mut_ptr().cast();
    // SAFETY: the process has one thread and no open files of its own yet. The structures are valid when zeroed, and the
    // handlers make only calls that are safe in one.
    unsafe {
        if let Ok(null) = null {
            libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO);
            libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO);
        }
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);

        let mut limit: libc::rlimit = zeroed();
        libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
        limit.rlim_cur = limit.rlim_max.min(STACK_BYTES as u64);
        libc::setrlimit(libc::RLIMIT_STACK, &limit);
        libc::getrlimit(libc::RLIMIT_DATA, &mut limit);
        limit.rlim_cur = limit.rlim_cur.min(MEMORY_BYTES);
        libc::setrlimit(libc::RLIMIT_DATA, &limit);

        libc::sigaltstack(&libc::stack_t { ss_sp: signal_stack, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES }, null_mut());
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGALRM] {
            libc::sigaction(signal, &action, null_mut());
        }
        libc::sigprocmask(libc::SIG_SETMASK, &zeroed(), null_mut());

        clift_on_no_memory(on_no_memory);
        llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error));
    }
    std::panic::set_hook(Box::new(|panic| die(&[b"internal compiler error: ", panic.to_string().as_bytes()])));
}

pub extern "C" fn expanded_too_far() {
    die(&[TOO_MANY_TOKENS.as_bytes()])
}

extern "C" fn on_no_memory() {
    die(&[TOO_LARGE.as_bytes()])
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    die(&[b"internal compiler error: ", unsafe { CStr::from_ptr(reason) }.to_bytes()])
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: reading the address is harmless for any signal.
    let depth = STACK_TOP.load(Relaxed).wrapping_sub(unsafe { info.si_addr() }.addr());
    match signal {
        libc::SIGALRM => tick(),
        libc::SIGSEGV if depth < 2 * STACK_BYTES => die(&[TOO_DEEP.as_bytes()]),
        // Rust aborts when `malloc` fails.
        libc::SIGABRT if std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) => on_no_memory(),
        _ => die(&[b"internal compiler error: the compiler process crashed"]),
    }
}

fn tick() {
    let mut socket = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: there is one entry, and the call does not wait.
    if unsafe { libc::poll(&mut socket, 1, 0) } > 0 {
        exit();
    }
    if TICKS.fetch_add(1, Relaxed) >= SECONDS * TICKS_IN_SECOND {
        die(&[TOO_LONG.as_bytes()]);
    }
}

/// Does some work under the time limit, and ends the process if the host goes away meanwhile.
pub fn watched<T>(work: impl FnOnce() -> T) -> T {
    let set_timer = |microseconds: u32| {
        let period = libc::timeval { tv_sec: 0, tv_usec: microseconds.into() };
        // SAFETY: the first pointer is valid, and the second may be null.
        unsafe {
            libc::setitimer(libc::ITIMER_REAL, &libc::itimerval { it_interval: period, it_value: period }, null_mut())
        };
    };
    TICKS.store(0, Relaxed);
    set_timer(1_000_000 / TICKS_IN_SECOND);
    let result = work();
    set_timer(0);
    result
}

/// `getrusage` will not do, since its peak starts from that of the host.
pub fn has_grown_large() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    peak.is_some_and(|kib: i64| kib > RETIREMENT_KIB)
}
