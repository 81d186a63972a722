//! A device's ready commands, and the runner threads that take them.
//!
//! Waking a thread costs more than a small kernel does, and a host that enqueues is often about to wait, and can then
//! run the command itself. So while commands keep coming, one runner looks at the list between short naps, and
//! enqueueing wakes nobody. After a quiet millisecond or two that runner parks like the others.
//!
//! A ready command never waits for a running one while a runner can be added, up to a few more than there are cores.
//! So queues overlap, and a kernel that spins on a flag does not hold up the command that sets it.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use clift_system::sync::Condvar;
use clift_system::sync::Lock;
use clift_system::threads;

use crate::settings;

/// The longest that a ready command waits while its host may be about to run it.
const NAP: Duration = Duration::from_micros(100);
const QUIET_NAPS: u32 = 10;
/// Runners beyond one for each compute unit.
const SPARE_RUNNERS: usize = 3;
/// A waiting thread looks no further down the list for its own commands.
const CLAIM_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Within a nap.
    Soon,
    Now,
}

/// Among commands that are ready, those of higher priority start first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Priority {
    High,
    #[default]
    Medium,
    Low,
}

/// A command that is ready to run.
pub trait Job: Any + Send + Sync {
    fn run(self: Arc<Self>);
}

pub struct Runners {
    shared: Arc<Shared>,
}

struct Shared {
    cpus: Vec<usize>,
    most_runners: usize,
    state: Lock<State>,
    end_nap: Condvar,
    unpark: Condvar,
}

#[derive(Default)]
struct State {
    /// By priority, the highest first.
    ready: [VecDeque<Arc<dyn Job>>; 3],
    runners: usize,
    /// Runners that will look at `ready` within a nap without being told.
    watching: usize,
    parked: usize,
    /// Parked runners that have been called, and count as watching already.
    called: usize,
    napping: bool,
    /// A command has come since a runner last looked.
    busy: bool,
    closed: bool,
}

impl Runners {
    pub fn new(cpus: &[usize], units: usize) -> Self {
        let shared = Shared {
            cpus: cpus.into(),
            most_runners: units + SPARE_RUNNERS,
            state: Lock::default(),
            end_nap: Condvar::default(),
            unpark: Condvar::default(),
        };
        Self { shared: Arc::new(shared) }
    }

    pub fn submit(&self, job: Arc<dyn Job>, priority: Priority, urgency: Urgency) {
        let mut state = self.shared.state.lock();
        state.ready[priority as usize].push_back(job);
        state.busy = true;
        self.shared.summon(&mut state, urgency);
    }

    pub fn hurry(&self) {
        self.shared.summon(&mut self.shared.state.lock(), Urgency::Now);
    }

    /// Whether no command is ready, and no runner has one.
    pub fn is_idle(&self) -> bool {
        let state = self.shared.state.lock();
        state.ready.iter().all(VecDeque::is_empty) && state.watching + state.parked == state.runners
    }

    /// Takes a ready command for the calling thread to run, and hurries the others.
    pub fn claim<T: Job>(&self, wanted: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let is_wanted = |job: &Arc<dyn Job>| (&**job as &dyn Any).downcast_ref().is_some_and(&wanted);
        let mut state = self.shared.state.lock();
        let claimed = state.ready.iter_mut().find_map(|list| {
            let index = list.iter().take(CLAIM_DEPTH).position(is_wanted)?;
            list.remove(index)
        });
        self.shared.summon(&mut state, Urgency::Now);
        (claimed? as Arc<dyn Any + Send + Sync>).downcast().ok()
    }
}

impl Drop for Runners {
    fn drop(&mut self) {
        self.shared.state.lock().closed = true;
        self.shared.unpark.notify_all();
    }
}

impl Shared {
    /// Makes sure that a runner comes for what is ready.
    fn summon(self: &Arc<Self>, state: &mut State, urgency: Urgency) {
        if state.ready.iter().all(VecDeque::is_empty) {
            return;
        }
        if state.watching > 0 {
            if urgency == Urgency::Now && state.napping {
                state.napping = false;
                self.end_nap.notify_one();
            }
        } else if state.parked > 0 {
            state.parked -= 1;
            state.called += 1;
            state.watching += 1;
            self.unpark.notify_one();
        } else if state.runners < self.most_runners {
            let shared = self.clone();
            match threads::spawn("clift-runner", &self.cpus, move || shared.serve()) {
                Ok(()) => {
                    state.runners += 1;
                    state.watching += 1;
                }
                Err(error) => settings::log(format_args!("cannot start a thread: {error}")),
            }
        }
    }

    fn serve(self: Arc<Self>) {
        let mut quiet_naps = 0;
        let mut state = self.state.lock();
        while !state.closed {
            if std::mem::take(&mut state.busy) {
                quiet_naps = 0;
            }
            if let Some(job) = state.ready.iter_mut().find_map(VecDeque::pop_front) {
                state.watching -= 1;
                self.summon(&mut state, Urgency::Now);
                drop(state);
                job.run();
                state = self.state.lock();
                state.watching += 1;
            } else if state.watching == 1 && quiet_naps < QUIET_NAPS {
                quiet_naps += 1;
                state.napping = true;
                state = self.end_nap.wait_timeout(state, NAP);
                state.napping = false;
            } else {
                state.watching -= 1;
                state.parked += 1;
                while state.called == 0 && !state.closed {
                    state = self.unpark.wait(state);
                }
                state.called = state.called.saturating_sub(1);
            }
        }
    }
}
