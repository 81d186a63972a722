//! Sends reports where they are wanted: to `clift run --check`, to `CLIFT_CHECK_LOG`, or else to standard error.

use std::collections::BTreeSet;

use clift_report::{Key, Launches, Record, Report};
use clift_system::files;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::{KernelChecks, Session, Stopped};
use crate::{checked_run, settings};

/// Tells checking mode of the end of a launch. One whose kernel has no checks has no session.
pub fn launch_ended(kernel: &str, session: Option<&Session>) {
    for report in session.into_iter().flat_map(Session::reports) {
        if !deliver(&report) {
            print_once(&report);
        }
    }
    checked_run::send(|| Record::Launches(Launches { kernel: kernel.into(), count: 1, checked: session.is_some() }));
}

/// A stopped kernel's sentence is printed in every mode, so its report needs no printing.
pub fn kernel_stopped(kernel: &str, checks: &KernelChecks, stopped: &Stopped) {
    deliver(&checks.report_of_stop(kernel, stopped));
}

/// Says whether the run or the log took the report.
fn deliver(report: &Report) -> bool {
    let is_sent = checked_run::send(|| Record::Report(report.clone()));
    let is_logged = settings::get().check_log.as_ref().is_some_and(|log| {
        serde_json::to_string(report).is_ok_and(|json| files::append(log, format!("{json}\n").as_bytes()).is_ok())
    });
    is_sent || is_logged
}

fn print_once(report: &Report) {
    static PRINTED: PerProcess<Lock<BTreeSet<Key>>> = PerProcess::new();
    if PRINTED.get(Lock::default).lock().insert(report.key()) {
        settings::print(format_args!("{}\n  count in this launch: {}", report.message, report.count));
    }
}
