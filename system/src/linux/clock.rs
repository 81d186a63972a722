//! The one clock of the host timer, the device timer and profiling: `CLOCK_MONOTONIC`, in nanoseconds.

pub fn now() -> u64 {
    ask(libc::clock_gettime, libc::CLOCK_MONOTONIC)
}

/// The time for which this thread has had a core. Reading it takes a system call.
pub fn thread_time() -> u64 {
    ask(libc::clock_gettime, libc::CLOCK_THREAD_CPUTIME_ID)
}

pub fn resolution() -> u64 {
    ask(libc::clock_getres, libc::CLOCK_MONOTONIC)
}

fn ask(
    question: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int,
    clock: libc::clockid_t,
) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both functions only write the `timespec`.
    unsafe { question(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Polls for about as long as falling asleep and being woken would take, and says whether the condition came true.
pub fn spin_until(condition: impl Fn() -> bool) -> bool {
    const NANOSECONDS: u64 = 25_000;
    let mut deadline = None;
    while !condition() {
        let time = now();
        if time > *deadline.get_or_insert(time + NANOSECONDS) {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}
