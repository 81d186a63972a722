//! The order that the API guarantees among commands, whatever order they happen to run in.
//!
//! A command follows what its queue and its wait list say, and all that the host knew to have ended when it was enqueued.
//! The driver cannot see how the host's threads order themselves, so what one of them knows counts as known to all.

use std::sync::Arc;

use clift_system::sync::Lock;
use opencl_sys::cl_command_type;

use super::call::Call;
use super::clock::{Clock, Serial};

/// What the checks know of one command or user event. It outlives the event.
pub struct Step {
    /// It is zero unless the step is a command.
    pub(super) serial: Serial,
    pub(super) kind: cl_command_type,
    /// Commands that touch no memory have no call.
    pub(super) call: Arc<Call>,
    /// The context had one queue, which was in order, when the command was enqueued.
    pub(super) is_alone: bool,
    past: Lock<Past>,
}

#[derive(Default)]
struct Past {
    clock: Clock,
    /// The steps that this one follows directly. Their own pasts are complete only when they have ended, since a user
    /// event's depends on when the host sets it.
    unsettled: Vec<Arc<Step>>,
    is_settled: bool,
}

impl Step {
    pub(super) fn of_command(serial: Serial, kind: cl_command_type, call: Arc<Call>, is_alone: bool) -> Arc<Self> {
        Arc::new(Self { serial, kind, call, is_alone, past: Lock::default() })
    }

    /// A step that only passes an order on.
    pub(super) fn link() -> Arc<Self> {
        Self::of_command(0, 0, Arc::default(), false)
    }

    pub fn follow(&self, earlier: &Arc<Step>) {
        self.past.lock().unsettled.push(earlier.clone());
    }

    pub(super) fn follow_all(&self, commands: &Clock) {
        self.past.lock().clock.merge(commands);
    }

    /// Completes the step's past. All that it follows has ended.
    pub(super) fn settle(&self) {
        let mut past = self.past.lock();
        for earlier in std::mem::take(&mut past.unsettled) {
            earlier.add_end_to(&mut past.clock);
        }
        past.is_settled = true;
    }

    pub(super) fn is_settled(&self) -> bool {
        self.past.lock().is_settled
    }

    /// The commands that have ended before this step begins.
    pub(super) fn past(&self) -> Clock {
        self.past.lock().clock.clone()
    }

    /// Adds the commands that have ended once this step has.
    pub(super) fn add_end_to(&self, clock: &mut Clock) {
        clock.merge(&self.past.lock().clock);
        if self.serial != 0 {
            clock.insert(self.serial);
        }
    }
}

/// The steps of one queue that a later command may follow.
#[derive(Clone, Default)]
pub struct QueueSteps {
    /// The step that all later ones follow.
    fence: Option<Arc<Step>>,
    /// Steps that the fence does not cover.
    loose: Vec<Arc<Step>>,
}

impl QueueSteps {
    /// Adds a command that may follow all earlier ones, and that all later ones may follow.
    pub fn place(&mut self, step: &Arc<Step>, follows_all: bool, is_fence: bool) {
        self.fence.iter().for_each(|fence| step.follow(fence));
        if follows_all {
            self.loose.drain(..).for_each(|earlier| step.follow(&earlier));
        }
        if is_fence {
            self.fence = Some(step.clone());
            return;
        }
        if self.loose.len() == self.loose.capacity() {
            self.fold_settled();
        }
        self.loose.push(step.clone());
    }

    /// Puts one step in the place of all that have begun, so that a queue with no markers does not grow.
    fn fold_settled(&mut self) {
        let folded = Step::link();
        self.loose.extract_if(.., |step| step.is_settled()).for_each(|step| folded.follow(&step));
        folded.settle();
        self.loose.push(folded);
        self.loose.reserve(self.loose.len());
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Step>> {
        self.fence.iter().chain(&self.loose)
    }
}
