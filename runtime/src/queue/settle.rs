//! Lets a test runner wait for the commands that a test has left behind, so that their reports fall to that test.
//!
//! This is no wait of the host's: it orders nothing, and observers do not hear of it.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::Queue;
use crate::checked_run;
use crate::tools::reporting::ending;

const PAUSE: Duration = Duration::from_micros(500);

pub enum Settled {
    /// Every command has ended, or waits for something that only the host can do.
    Yes = 0,
    TimedOut = 1,
    /// The process belongs to no checked run.
    Unchecked = 2,
}

/// A queue lives for as long as it has a command, even if the host has released it.
fn queues() -> &'static Lock<Vec<Weak<Queue>>> {
    static QUEUES: PerProcess<Lock<Vec<Weak<Queue>>>> = PerProcess::new();
    QUEUES.get(Lock::default)
}

pub(super) fn note_queue(queue: &Arc<Queue>) {
    if checked_run::level().is_some() {
        let mut queues = queues().lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }
}

/// Starts what is held back, and says whether any command can still end without the host.
fn is_busy(queue: &Queue) -> bool {
    let mut unfinished = queue.pending();
    unfinished.retain(|event| !event.has_ended());
    unfinished.iter().for_each(|event| event.demand());
    !unfinished.is_empty() && !queue.device().runners().is_idle()
}

pub fn settle(limit: Duration) -> Settled {
    if checked_run::level().is_none() {
        return Settled::Unchecked;
    }
    ending::answer_for_late_reports();
    let began = Instant::now();
    let any_is_busy = || {
        let queues: Vec<_> = queues().lock().iter().filter_map(Weak::upgrade).collect();
        queues.iter().any(|queue| is_busy(queue))
    };
    // A command that ends during one look may start another, on a device that the look has passed.
    while (0..2).any(|_| any_is_busy()) {
        if began.elapsed() >= limit {
            return Settled::TimedOut;
        }
        thread::sleep(PAUSE);
    }
    Settled::Yes
}
