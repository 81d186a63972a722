//! The driver's own threads. They take none of the signals that are sent to the host's process.

use std::{io, panic, thread};

use super::cpu;
use super::signal_mask::{self, FAULTS};

/// Twice what a C program's threads have, which is what native kernels and callbacks expect.
const STACK_SIZE: usize = 16 << 20;

fn builder(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.into()).stack_size(STACK_SIZE)
}

/// Starts a thread on the given CPUs, or on this thread's if none is given.
pub fn spawn(name: &str, cpus: &[usize], body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let cpus = cpus.to_vec();
    let start = move || {
        cpu::confine_thread(&cpus);
        body();
    };
    signal_mask::with_all_blocked_but(&FAULTS, || builder(name).spawn(start)).map(drop)
}

/// Runs `body` on a new thread, and waits for it.
pub fn run_on_new_thread<T: Send>(name: &str, body: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = signal_mask::with_all_blocked_but(&FAULTS, || builder(name).spawn_scoped(scope, body))?;
        Ok(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}

/// Whether this thread is one that the driver has started, and not the host's.
pub fn is_own_thread() -> bool {
    thread::current().name().is_some_and(|name| name.starts_with("clift-"))
}

/// The number by which profilers and `top` know this thread.
pub fn current_id() -> i32 {
    // SAFETY: the call has no requirements. glibc has a function for it only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as libc::pid_t }
}

/// Names the calling thread, and with the main thread the process. Linux keeps 15 bytes.
pub fn set_name(name: &str) {
    let name = format!("{name}\0");
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}
