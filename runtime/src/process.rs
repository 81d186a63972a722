//! Locks, threads and shared state that suit a process which is not ours.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, panic, ptr, thread};

use crate::{guest, settings};

/// How many forks lie between the process that loaded the driver and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// Prepares the driver for life in its host. Only the first call does anything.
pub fn move_in() {
    static DONE: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    if !DONE.swap(true, Ordering::Relaxed) {
        // The driver has its own copy of Rust's standard library, so a Rust host keeps its hook.
        panic::set_hook(Box::new(|panic| settings::log(panic)));
        // SAFETY: the handler is safe to run after a fork, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// A value that is made on first use in each process.
///
/// A forked child has its parent's locks, perhaps held, and none of its threads. So it abandons the parent's value.
pub struct PerProcess<T> {
    current: AtomicPtr<(usize, T)>,
    owns: PhantomData<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// Threads that race may each call `make`, and one value stays.
    pub fn get(&self, make: impl Fn() -> T) -> &T {
        let generation = GENERATION.load(Ordering::Relaxed);
        loop {
            let found = self.current.load(Ordering::Acquire);
            // SAFETY: a published value is freed only by `drop`.
            if let Some((_, value)) = unsafe { found.as_ref() }.filter(|(made_in, _)| *made_in == generation) {
                return value;
            }
            let made = Box::into_raw(Box::new((generation, make())));
            if self.current.compare_exchange(found, made, Ordering::AcqRel, Ordering::Acquire).is_err() {
                // SAFETY: nobody else saw this box.
                drop(unsafe { Box::from_raw(made) });
            }
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let current = *self.current.get_mut();
        // SAFETY: the pointer is null or a box that `get` made, and nothing borrows it now.
        unsafe {
            if current.as_ref().is_some_and(|(made_in, _)| *made_in == GENERATION.load(Ordering::Relaxed)) {
                drop(Box::from_raw(current));
            }
        }
    }
}

/// A mutex that stays usable after a panic, which fails one call and not every later one.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The condition variable of a [`Lock`].
#[derive(Default)]
pub(crate) struct Bell(Condvar);

impl Bell {
    pub fn ring_one(&self) {
        self.0.notify_one();
    }

    pub fn ring_all(&self) {
        self.0.notify_all();
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_at_most<'a, T>(&self, guard: MutexGuard<'a, T>, time: Duration) -> MutexGuard<'a, T> {
        self.0.wait_timeout(guard, time).unwrap_or_else(PoisonError::into_inner).0
    }
}

/// Starts a thread on the given CPUs, or on this thread's if none is given. It takes none of the signals that the host
/// sends to the process.
pub(crate) fn spawn(name: &str, cpus: &[usize], body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    /// Native kernels and callbacks get what a C program's threads have.
    const STACK_SIZE: usize = 8 << 20;
    // SAFETY: an empty set is all zeros, and these numbers came from such a set.
    let allowed = unsafe {
        let mut set = mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        set
    };
    let start = move || {
        // SAFETY: the set is initialized. If the CPUs have gone, the thread keeps those that it inherited.
        unsafe { libc::sched_setaffinity(0, size_of_val(&allowed), &allowed) };
        body();
    };
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    guest::with_only_fault_signals(|| builder.spawn(start)).map(drop)
}
