//! The observers that the settings ask for. Every command runs through here.

use std::sync::{Arc, LazyLock};

use clift_frontend::checks::CheckLevel;
use clift_system::clock;

use super::check::WrittenBytes;
use super::host_check::{self, Step};
use super::observer::Observer;
use super::trace::Tracer;
use crate::command::{CommandId, Execution, Work, borrow_svm, note_foreign_changes};
use crate::{Result, settings};

fn all() -> &'static [&'static dyn Observer] {
    static OBSERVERS: LazyLock<Vec<&dyn Observer>> = LazyLock::new(|| {
        let mut observers: Vec<&dyn Observer> = Vec::new();
        if settings::get().trace_log.is_some() {
            observers.push(&Tracer);
        }
        if settings::get().check >= CheckLevel::All || super::capture::is_on() {
            observers.push(&WrittenBytes);
        }
        #[cfg(test)]
        observers.push(&recorder::Recorder);
        observers
    });
    &OBSERVERS
}

/// Does a command's work on this thread, and tells the observers.
pub fn run(work: &dyn Work, execution: &Execution) -> Result<()> {
    let _loan = borrow_svm(work, execution.context);
    note_foreign_changes(work, execution);
    let observers = all();
    if observers.is_empty() {
        return work.run(execution);
    }
    let began = clock::now();
    let outcome = work.run(execution);
    observers.iter().for_each(|observer| observer.command_ran(work, execution, began));
    outcome
}

/// As [`run`], for a command of a queue. Its step is present if the host is checked.
pub fn run_enqueued(work: &dyn Work, execution: &Execution, step: Option<&Arc<Step>>) -> Result<()> {
    let Some(step) = step else { return run(work, execution) };
    let _loan = borrow_svm(work, execution.context);
    host_check::watch(step, work, execution.context, || run(work, execution))
}

pub fn host_waited(command: CommandId) {
    all().iter().for_each(|observer| observer.host_waited(command));
}

/// Writes down what an observer hears, for tests.
#[cfg(test)]
pub mod recorder {
    use clift_system::sync::Lock;

    use super::*;

    pub static HEARD: Lock<Vec<String>> = Lock::new(Vec::new());

    pub struct Recorder;

    impl Observer for Recorder {
        fn command_ran(&self, work: &dyn Work, execution: &Execution, _began: u64) {
            let position = execution.id.map_or(0, |id| id.position);
            work.effects(execution.context, &mut |effect| {
                let runs: Vec<_> = effect.layout.runs().collect();
                HEARD.lock().push(format!("{position}: {:?} {runs:?}", effect.access));
            });
        }

        fn host_waited(&self, command: CommandId) {
            HEARD.lock().push(format!("waited for {}", command.position));
        }
    }
}
