//! Ends launches that pass `CLIFT_KERNEL_TIMEOUT` or whose context is terminated. Other launches never come here.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use clift_system::faults::Thread;
use clift_system::fork::PerProcess;
use clift_system::sync::Condvar;
use clift_system::sync::Lock;
use clift_system::threads;
use opencl_sys::{CL_CONTEXT_TERMINATED_KHR, CL_OUT_OF_RESOURCES};

use super::cpus::process_cpus;
use crate::{Error, error, settings};

/// An interruption misses a thread that is outside the kernel's own code, so it is repeated.
const RETRY: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Watchdog {
    launches: Lock<Vec<Arc<Watched>>>,
    changed: Condvar,
    started: OnceLock<()>,
}

fn watchdog() -> &'static Watchdog {
    static WATCHDOG: PerProcess<Watchdog> = PerProcess::new();
    WATCHDOG.get(Watchdog::default)
}

struct Watched {
    is_terminated: Option<Arc<AtomicBool>>,
    /// It is absent while the clock is stopped.
    deadline: Lock<Option<Instant>>,
    verdict: OnceLock<Error>,
    threads: Lock<Vec<Thread>>,
}

/// A running launch, watched until this is dropped.
pub struct Watch(Arc<Watched>);

impl Watch {
    /// `is_terminated` is the flag of the launch's context, if that context can be terminated.
    pub fn start_if_needed(is_terminated: Option<&Arc<AtomicBool>>) -> Option<Self> {
        let timeout = settings::get().kernel_timeout;
        if timeout.is_none() && is_terminated.is_none() {
            return None;
        }
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let watched = Watched {
            is_terminated: is_terminated.cloned(),
            deadline: Lock::new(deadline),
            verdict: OnceLock::new(),
            threads: Lock::default(),
        };
        let watched = Arc::new(watched);
        let watchdog = watchdog();
        watchdog.started.get_or_init(|| {
            if let Err(error) = threads::spawn("clift-watchdog", process_cpus(), || watchdog.serve()) {
                settings::log(format_args!("cannot start the thread that ends runaway kernels: {error}"));
            }
        });
        watchdog.launches.lock().push(watched.clone());
        watchdog.changed.notify_one();
        Some(Self(watched))
    }

    /// Why the launch must end, if it must.
    pub fn verdict(&self) -> Option<&Error> {
        self.0.verdict.get()
    }

    /// Lets the watchdog interrupt this thread during `body`.
    pub fn interruptible<T>(&self, body: impl FnOnce() -> T) -> T {
        let thread = Thread::current();
        self.0.threads.lock().push(thread);
        let result = body();
        self.0.threads.lock().retain(|&other| other != thread);
        result
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        watchdog().launches.lock().retain(|other| !Arc::ptr_eq(other, &self.0));
    }
}

/// Stops the clock of the launch that this thread is running, if any, during work that is the driver's and not the kernel's.
pub fn off_the_clock<T>(body: impl FnOnce() -> T) -> T {
    let is_ours = |launch: &&Arc<Watched>| launch.threads.lock().contains(&Thread::current());
    let launch = watchdog().launches.lock().iter().find(is_ours).cloned();
    let deadline = launch.as_ref().and_then(|launch| launch.deadline.lock().take());
    let start = Instant::now();
    let result = body();
    if let Some((launch, deadline)) = launch.zip(deadline) {
        *launch.deadline.lock() = deadline.checked_add(start.elapsed());
        look_now();
    }
    result
}

/// Has the watchdog look for terminated contexts and changed deadlines.
pub fn look_now() {
    let watchdog = watchdog();
    drop(watchdog.launches.lock());
    watchdog.changed.notify_one();
}

impl Watchdog {
    fn serve(&self) {
        let mut launches = self.launches.lock();
        loop {
            launches = match launches.iter().filter_map(|launch| launch.enforce()).min() {
                Some(time) => self.changed.wait_timeout(launches, time),
                None => self.changed.wait(launches),
            };
        }
    }
}

impl Watched {
    /// Returns the time until this launch needs another look.
    fn enforce(&self) -> Option<Duration> {
        let verdict = if self.is_terminated.as_ref().is_some_and(|flag| flag.load(Ordering::SeqCst)) {
            error!(CL_CONTEXT_TERMINATED_KHR, "the context was terminated")
        } else if let Some(left) = (*self.deadline.lock())?.checked_duration_since(Instant::now()) {
            return Some(left);
        } else {
            error!(CL_OUT_OF_RESOURCES, "it ran for longer than CLIFT_KERNEL_TIMEOUT")
        };
        self.verdict.get_or_init(|| verdict);
        for &thread in self.threads.lock().iter() {
            // SAFETY: a thread takes itself off the list, under this lock, before it goes on.
            unsafe { thread.interrupt() };
        }
        Some(RETRY)
    }
}
