//! Sends reports where they are wanted: to `clift run --check`, to `CLIFT_CHECK_LOG`, or else to standard error.

use std::collections::BTreeSet;

use clift_report::{Key, Launches, Record, Report};
use opencl_sys::CL_CONTEXT_TERMINATED_KHR;

use super::{Session, Stopped};
use crate::checked_run::{self, system};
use crate::process::{Lock, PerProcess};
use crate::settings;

/// Tells checking mode of the end of a launch. One whose kernel has no checks has no session.
pub fn launch_ended(kernel: &str, session: Option<&Session>, stopped: Option<&Stopped>) {
    if let Some(session) = session {
        for report in session.reports() {
            if !deliver(&report) {
                print_once(&report);
            }
        }
        // It is no bug of the kernel's that the host terminated its context.
        if let Some(stopped) = stopped.filter(|stopped| stopped.error.code != CL_CONTEXT_TERMINATED_KHR) {
            // A stopped kernel's sentence is printed in every mode, so this report needs no printing.
            deliver(&session.report_of_stop(stopped));
        }
    }
    checked_run::send(|| Record::Launches(Launches { kernel: kernel.into(), count: 1, checked: session.is_some() }));
}

/// Says whether the run or the log took the report.
fn deliver(report: &Report) -> bool {
    let is_sent = checked_run::send(|| Record::Report(report.clone()));
    let is_logged = settings::get().check_log.as_ref().is_some_and(|log| {
        serde_json::to_string(report).is_ok_and(|json| system::append(log, format!("{json}\n").as_bytes()).is_ok())
    });
    is_sent || is_logged
}

fn print_once(report: &Report) {
    static PRINTED: PerProcess<Lock<BTreeSet<Key>>> = PerProcess::new();
    if PRINTED.get(Lock::default).lock().insert(report.key()) {
        settings::print(format_args!("{}\n  count in this launch: {}", report.message, report.count));
    }
}
