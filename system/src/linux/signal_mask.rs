//! The signals that this thread blocks.

use std::ffi::c_int;
use std::{mem, ptr};

use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, sigset_t};

/// The signals that an instruction can cause.
pub const FAULTS: [c_int; 4] = [SIGILL, SIGFPE, SIGBUS, SIGSEGV];

/// Gives the mask from before. With no set, nothing changes.
pub fn change_mask(how: c_int, set: Option<&sigset_t>) -> sigset_t {
    // SAFETY: all zeros is a valid set, and the call reads and writes only these two.
    unsafe {
        let mut before = mem::zeroed();
        libc::pthread_sigmask(how, set.map_or(ptr::null(), ptr::from_ref), &mut before);
        before
    }
}

fn with_mask<T>(how: c_int, set: &sigset_t, body: impl FnOnce() -> T) -> T {
    /// Puts a mask back even if `body` panics.
    struct Restore(sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            change_mask(libc::SIG_SETMASK, Some(&self.0));
        }
    }
    let _restore = Restore(change_mask(how, Some(set)));
    body()
}

/// Blocks every signal but these during `body`. Threads that it starts inherit that.
pub fn with_all_blocked_but<T>(allowed: &[c_int], body: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and these calls only change it.
    let others = unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&mut set);
        allowed.iter().for_each(|&signal| _ = libc::sigdelset(&mut set, signal));
        set
    };
    with_mask(libc::SIG_SETMASK, &others, body)
}

pub fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: all zeros is the empty set, and these calls only change it.
    unsafe {
        let mut set = mem::zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

pub fn with_blocked<T>(signals: &[c_int], body: impl FnOnce() -> T) -> T {
    with_mask(libc::SIG_BLOCK, &set_of(signals), body)
}

pub fn is_pending(signal: c_int) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: the set is initialized, and the first call only fills it.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// Takes a blocked signal, so that it is never delivered, and says whether it was pending.
pub fn take_pending(signal: c_int) -> bool {
    let no_wait = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the set and the time are initialized, and no details are asked for.
    unsafe { libc::sigtimedwait(&set_of(&[signal]), ptr::null_mut(), &no_wait) == signal }
}

pub fn blocks_a_fault() -> bool {
    let mask = change_mask(libc::SIG_BLOCK, None);
    // SAFETY: the set is initialized.
    FAULTS.iter().any(|&signal| unsafe { libc::sigismember(&mask, signal) } != 0)
}
