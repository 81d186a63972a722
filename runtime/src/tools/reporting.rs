//! Sends reports where they are wanted: to `clift run --check`, to `CLIFT_CHECK_LOG`, or else to standard error.

use std::collections::BTreeSet;

use clift_report::{Gap, Key, Kind, Launches, Record, Report};
use clift_system::files;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use crate::{checked_run, settings};

pub fn report(report: Report) {
    // A stopped kernel's sentence is printed in every mode, so its report needs no printing.
    if !deliver(&report) && report.kind != Kind::Stopped {
        print_once(&report);
    }
}

/// Sends the first failure at a site at once. It stands in for the report if the process dies during the launch.
pub fn early_report(make: impl FnOnce() -> Report) {
    checked_run::send(|| Record::EarlyReport(make()));
}

/// Counts a launch. Its reports came before.
pub fn launch_ended(kernel: &str, checked: bool) {
    checked_run::send(|| Record::Launches(Launches { kernel: kernel.into(), count: 1, checked }));
}

/// Says, once in each process, that a kernel ran without some of its checks.
pub fn gap(kernel: &str, reason: &str) {
    static TOLD: PerProcess<Lock<BTreeSet<Gap>>> = PerProcess::new();
    let gap = Gap { kernel: kernel.into(), reason: reason.into() };
    if TOLD.get(Lock::default).lock().insert(gap.clone()) && !checked_run::send(|| Record::Gap(gap)) {
        settings::print(format_args!("kernel `{kernel}` was not fully checked: {reason}"));
    }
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
