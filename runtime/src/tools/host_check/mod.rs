//! Checking mode's checks of the host. `docs/host-mistakes.md` describes them for users.
//!
//! Each command has a [`Step`], which knows the commands that it is sure to follow. When the command has run, what it has
//! touched is held against earlier commands, mappings and frees. What the host itself does to memory shows only in copies
//! that are compared later, and in watchpoints. Where a check cannot be sure, it stays silent.

// Calls, orders and bytes.
mod call;
mod clock;
mod order;
mod region;
#[allow(unsafe_code)]
mod snapshot;
mod tripwire;

// Commands as the checks see them.
mod finding;
mod footprint;
mod running;
mod touch;

// The checks.
mod baselines;
mod freed;
mod history;
mod mappings;
mod not_acquired;
mod off_limits;
mod strict;
mod transfers;

// Their state, and what drives them.
mod checker;
mod events;
mod lifetimes;
mod watch;

use clift_frontend::checks::CheckLevel;
pub(crate) use events::{enqueued, user_event_made};
pub(crate) use lifetimes::{before_destructor, object_made, svm_allocated, svm_is_freed};
pub(crate) use order::{QueueSteps, Step};
pub use strict::{call_failed, object_given, object_released};
pub(crate) use watch::watch;

use crate::{catch_panic, settings};

fn is_on() -> bool {
    settings::get().check >= CheckLevel::All
}

/// Reports what is a mistake only once the host can do no more.
pub fn process_ends() {
    if checker::is_end_of_process_expected() {
        let _ = catch_panic(|| {
            checker::with(|checker, findings| {
                checker.transfers.process_ends(findings);
                checker.off_limits.end_all(findings);
            });
            strict::process_ends();
            Ok(())
        });
    }
}
