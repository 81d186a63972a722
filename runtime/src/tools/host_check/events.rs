//! What the checks hear of queues and events.

use std::sync::Arc;

use super::call::Call;
use super::checker;
use super::is_on;
use super::order::{QueueSteps, Step};
use super::touch::{Reach, Storage, Touch};
use crate::Context;
use crate::command::{Access, Command};

/// Gives the step of a command that this thread is enqueueing, if the host is checked.
pub fn enqueued(command: &Command, context: &Context, is_blocking: bool, is_in_order: bool) -> Option<Arc<Step>> {
    if !is_on() {
        return None;
    }
    let call = if command.work().is_some() { Call::current() } else { Arc::default() };
    let is_alone = is_in_order && context.queues.count() == 1;
    let step = checker::with(|checker, _| {
        checker.last_serial += 1;
        checker.unfinished += 1;
        let step = Step::of_command(checker.last_serial, command.kind(), call, is_alone);
        step.follow_all(&checker.known);
        step
    });
    let touches = command.work().map(|work| Touch::all(&step, work, context)).unwrap_or_default();
    for touch in touches.into_iter().filter(|touch| !touch.is_bound() && touch.region.layout.size() > 0) {
        match touch.access {
            Access::Map(_) | Access::Unmap(_) if matches!(touch.reach, Reach::Free) => {}
            Access::Map(_) => checker::with(|checker, findings| {
                if checker.mappings.map_enqueued(&touch) == 1 && !is_blocking {
                    checker.off_limits.add_mapping(&touch, findings);
                }
            }),
            Access::Unmap(_) => checker::with(|checker, findings| {
                let still_held = checker.mappings.unmap_enqueued(&touch, findings);
                // A buffer's host pointer keeps what the map has brought.
                let is_hosts_own = matches!((touch.storage, &touch.reach), (Storage::Object(_), Reach::NeedsMap(_)));
                if !is_hosts_own && still_held == 0 {
                    checker.off_limits.add_mapping(&touch, findings);
                }
            }),
            Access::Read | Access::Write if touch.storage == Storage::Host && !is_blocking => {
                checker::with(|checker, _| checker.transfers.add(touch, &checker.running));
            }
            _ => {}
        }
    }
    Some(step)
}

pub fn user_event_made() -> Option<Arc<Step>> {
    is_on().then(Step::link)
}

impl Step {
    /// All that the command follows has ended, and it is about to run or to fail.
    pub fn begin(&self) {
        self.settle();
    }

    /// The command has ended, though its event does not say so yet.
    pub fn end(&self) {
        let mut checker = checker::lock();
        // A forked child has not counted its parent's commands.
        checker.unfinished = checker.unfinished.saturating_sub(1);
    }

    /// A user event ends. What waits for it follows all that the host knows by now, and `cause`, if that is what ends it.
    pub fn set(&self, cause: Option<&Arc<Step>>) {
        checker::with(|checker, _| {
            match cause {
                Some(cause) => self.follow(cause),
                None => self.follow_all(&checker.known),
            }
            checker.transfers.pardon_those_not_begun();
        });
        self.settle();
    }

    /// The host learns that the command has begun, or also that it has ended.
    pub fn tell_host(&self, has_ended: bool) {
        checker::with(|checker, findings| {
            if has_ended {
                self.add_end_to(&mut checker.known);
            } else {
                checker.known.merge(&self.past());
            }
            checker.host_has_learned(findings);
        });
    }
}

impl QueueSteps {
    /// The host learns that all of these commands have ended.
    pub fn tell_host(&self) {
        if self.all().next().is_some() {
            checker::with(|checker, findings| {
                self.all().for_each(|step| step.add_end_to(&mut checker.known));
                checker.host_has_learned(findings);
            });
        }
    }
}
