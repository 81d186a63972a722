//! Starting child processes, and collecting them when they end.

use std::ffi::c_int;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() {
    // SAFETY: it only sets a flag of this process.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize) };
}

/// Whether a descendant whose own parent ends becomes this process's child.
pub(super) fn adopts_orphans() -> bool {
    let mut is_subreaper: c_int = 0;
    // SAFETY: the call writes one `int`.
    unsafe { libc::prctl(libc::PR_GET_CHILD_SUBREAPER, &raw mut is_subreaper) };
    is_subreaper != 0 || std::process::id() == 1
}

/// Runs the command in place of this process. It returns only if that fails.
pub fn replace_process(command: &mut Command) -> io::Error {
    command.exec()
}

/// A command that runs this program again, under another name.
pub fn own_program_as(name: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(name);
    command
}

/// Has this process killed when the thread that started it ends. It takes no lock and allocates nothing.
pub(super) fn end_with_parent() {
    // SAFETY: the call takes only numbers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
}

/// Has the command's process killed if this one is.
pub fn end_with_us(command: &mut Command) {
    // SAFETY: `end_with_parent` may be called after a fork.
    unsafe {
        command.pre_exec(|| {
            end_with_parent();
            Ok(())
        })
    };
}

/// A child that has ended, with its id.
pub fn reap() -> Option<(u32, ExitStatus)> {
    let mut status = 0;
    // SAFETY: `status` is writable.
    let child = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    (child > 0).then(|| (child as u32, ExitStatus::from_raw(status)))
}

pub fn fatal_signal(status: ExitStatus) -> Option<c_int> {
    status.signal()
}

pub fn shares_our_group(process: u32) -> bool {
    // SAFETY: neither call has requirements.
    unsafe { libc::getpgid(process as i32) == libc::getpgrp() }
}
