//! Sending signals, and choosing what they do to this process.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{mem, ptr};

pub use libc::{SIGCHLD, SIGCONT, SIGINT, SIGTSTP};

pub use super::signal_mask::take_pending;
use super::signal_mask::{change_mask, set_of};

/// The signals that one process sends to another, and that can be caught.
pub fn between_processes() -> Vec<c_int> {
    use libc::{SIGABRT, SIGALRM, SIGHUP, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    let ordinary = [SIGABRT, SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH];
    ordinary.into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).collect()
}

pub fn send(process: u32, signal: c_int) {
    // SAFETY: `kill` has no requirements.
    unsafe { libc::kill(process as i32, signal) };
}

pub(super) fn current_action(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the call only writes to it.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

pub fn is_ignored(signal: c_int) -> bool {
    current_action(signal).sa_sigaction == libc::SIG_IGN
}

/// Makes a write past `ulimit -f` fail, where it would end the process.
pub fn survive_file_size_limit() {
    // SAFETY: the action is a valid one.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Lets a signal do to this process what it would without a handler.
pub fn take_default_action(signal: c_int) {
    // SAFETY: an action of zeros is the default one, and the old one is put back.
    unsafe {
        let mut handler = mem::zeroed();
        libc::sigaction(signal, &mem::zeroed(), &mut handler);
        libc::raise(signal);
        libc::sigaction(signal, &handler, ptr::null_mut());
    }
}

/// Unblocks every signal on this thread.
pub fn unblock_all() {
    change_mask(libc::SIG_SETMASK, Some(&set_of(&[])));
}

/// Has the command's process start with these signals blocked.
pub fn block_in(command: &mut Command, signals: &[c_int]) {
    let signals = set_of(signals);
    // SAFETY: the mask may be changed after a fork.
    unsafe {
        command.pre_exec(move || {
            change_mask(libc::SIG_BLOCK, Some(&signals));
            Ok(())
        })
    };
}
