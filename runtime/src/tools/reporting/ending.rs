//! What reports do to the end of their process: `CLIFT_CHECK_FAIL`, and the count of those that were suppressed.
//!
//! The exit handler is registered only when there is something to say. So a report that is made while the process exits
//! is still followed by one.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::mem;

use clift_report::{Key, counted};
use clift_system::fork::PerProcess;
use clift_system::library;
use clift_system::sync::Lock;

use crate::settings::{self, Failure};

/// The same as that of `clift run --check`.
const FAILING_STATUS: c_int = 3;

#[derive(Default)]
struct Ending {
    has_handler: bool,
    must_fail: bool,
    /// A test runner wants this process to fail for any report that comes too late for its run.
    answers_for_late_reports: bool,
    suppressed: BTreeSet<Key>,
}

fn ending() -> &'static Lock<Ending> {
    static ENDING: PerProcess<Lock<Ending>> = PerProcess::new();
    ENDING.get(Lock::default)
}

impl Ending {
    fn register(&mut self) {
        if !mem::replace(&mut self.has_handler, true) {
            library::amend_exit_status(at_exit);
        }
    }
}

/// From now on, a report that no run takes fails this process. Some are made only as it exits.
pub fn answer_for_late_reports() {
    ending().lock().answers_for_late_reports = true;
}

/// Counts a suppressed report that no run has counted.
pub(super) fn note_suppressed(key: Key) {
    let mut ending = ending().lock();
    ending.suppressed.insert(key);
    ending.register();
}

/// Notes a report or an unusable setting. `is_sent` says whether a run has heard of it.
pub(super) fn note_failure(is_sent: bool) {
    let mut ending = ending().lock();
    match settings::get().check_fail {
        Some(Failure::Abort) => {
            settings::print("aborting, as CLIFT_CHECK_FAIL asks");
            std::process::abort();
        }
        None if is_sent || !ending.answers_for_late_reports => {}
        Some(Failure::Exit) | None => {
            ending.must_fail = true;
            ending.register();
        }
    }
}

fn at_exit(status: c_int) -> c_int {
    let mut ending = ending().lock();
    ending.has_handler = false;
    let suppressed = mem::take(&mut ending.suppressed).len() as u64;
    if suppressed > 0 {
        settings::print(format_args!("{} suppressed", counted(suppressed, "report was", "reports were")));
    }
    // A parent sees only the lowest byte.
    if !ending.must_fail || status as u8 != 0 {
        return status;
    }
    settings::print(format_args!(
        "process {} ends with status {FAILING_STATUS}, for the reasons above",
        std::process::id()
    ));
    FAILING_STATUS
}
