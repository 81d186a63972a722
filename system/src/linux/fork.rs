//! State that a forked child must not share with its parent.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// How many forks lie between the process that loaded the driver and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// Lets every [`PerProcess`] notice a fork. The code that calls this must never be unloaded.
pub fn watch_for_forks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler is safe to run after a fork.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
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
