//! A command's failure, for as long as it spoils what its queue gives the host.
//!
//! Most programs never look at a kernel's event, and some bindings try a failed call again. So once a command has failed,
//! every later command of its queue fails too, and so does every call that waits. That ends when the host has heard of
//! the failure and moves on: it waits for the failed event itself, or it enqueues new input or another kernel.

use std::sync::atomic::{AtomicBool, Ordering};

use clift_system::sync::Lock;

use crate::command::{Activity, Command, Effect, Target};
use crate::{Context, Error, Result, error};

#[derive(Default)]
pub(super) struct PendingFailure {
    /// Whether `failure` has a value. It spares a healthy queue the lock.
    is_set: AtomicBool,
    failure: Lock<Option<Failure>>,
}

struct Failure {
    error: Error,
    position: u64,
    is_heard: bool,
    /// Where the last blocking call that reported the failure wrote. Writing there again is a retry, not new input.
    refused_write: Option<usize>,
}

impl PendingFailure {
    /// Of the failures that the host has not heard of, the first is kept.
    pub fn note(&self, error: Error, position: u64) {
        let mut failure = self.failure.lock();
        if failure.as_ref().is_none_or(|earlier| earlier.is_heard) {
            *failure = Some(Failure { error, position, is_heard: false, refused_write: None });
        }
        self.is_set.store(true, Ordering::Release);
    }

    fn update<T>(&self, change: impl FnOnce(&mut Option<Failure>) -> Option<T>) -> Option<T> {
        if !self.is_set() {
            return None;
        }
        let mut failure = self.failure.lock();
        let result = change(&mut failure);
        self.is_set.store(failure.is_some(), Ordering::Release);
        result
    }

    pub fn is_set(&self) -> bool {
        self.is_set.load(Ordering::Acquire)
    }

    /// The error, if a command before this position has failed.
    pub fn before(&self, position: u64) -> Option<Error> {
        self.update(|failure| failure.as_ref().filter(|it| it.position < position).map(|it| it.error.clone()))
    }

    /// Tells the host, through a call that waited. `written` is where that call's command gave the device input.
    pub fn report(&self, written: Option<usize>) -> Result<()> {
        let error = self.update(|failure| {
            let failure = failure.as_mut()?;
            failure.is_heard = true;
            failure.refused_write = written;
            Some(error!(failure.error.code, "a command failed: {}", failure.error))
        });
        error.map_or(Ok(()), Err)
    }

    /// The host has seen that the command at this position failed. If that is the first failure itself, the host cannot
    /// lose it any more, since the event keeps its status.
    pub fn note_seen(&self, position: u64) {
        self.update(|failure| {
            failure.take_if(|failure| {
                failure.is_heard |= failure.position <= position;
                failure.position == position
            })
        });
    }

    /// Ends the failure if the host has heard of it, and moves on with this command.
    pub fn note_enqueued(&self, command: &Command, written: Option<usize>) {
        let is_launch = command.work().is_some_and(|work| matches!(work.activity(), Activity::Kernel { .. }));
        self.update(|failure| {
            failure.take_if(|failure| {
                let is_new_input = written.is_some() && written != failure.refused_write;
                failure.is_heard && (is_launch || is_new_input)
            })
        });
    }
}

/// The first address of the device's memory that a command may write, if there is one.
pub(super) fn first_write(command: &Command, context: &Context) -> Option<usize> {
    let is_on_device = |effect: &Effect| match effect.target {
        Target::Object(_) => true,
        Target::Address(address) => context.svm.extent_at(address).is_some(),
    };
    let mut first = None;
    command.work()?.effects(context, &mut |effect| {
        if first.is_none() && effect.access.may_write() && is_on_device(&effect) {
            first = Some(effect.start());
        }
    });
    first
}
