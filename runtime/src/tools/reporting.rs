//! Sends reports where they are wanted: to `clift run --check`, to `CLIFT_CHECK_LOG`, or else to standard error.

pub mod ending;
mod suppressing;

use std::collections::BTreeSet;

use clift_frontend::checks::CheckLevel;
use clift_report::{Gap, Key, Kind, Launches, Process, Record, Report, Style};
use clift_system::files;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::report_watch;
use crate::{checked_run, settings};

pub fn report(report: Report) {
    let report = completed(report);
    report_watch::tell(&report);
    let is_sent = checked_run::send(|| Record::Report(report.clone()));
    if report.suppressed.is_some() {
        if !is_sent {
            ending::note_suppressed(report.key());
        }
        return;
    }
    let is_logged = log(&report);
    // A process that fails must show why. Otherwise a stopped kernel needs no printing, since every mode prints its sentence.
    let must_show = settings::get().check_fail.is_some();
    if must_show || !is_sent && !is_logged && report.kind != Kind::Stopped {
        print_once(&report);
    }
    ending::note_failure(is_sent);
}

/// Sends the first failure at a site at once. It stands in for the report if the process dies during the launch.
pub fn early_report(make: impl FnOnce() -> Report) {
    if checked_run::level().is_some() || settings::get().capture_report {
        let report = completed(make());
        report_watch::tell(&report);
        checked_run::send(|| Record::EarlyReport(report));
    }
}

/// Counts a launch. Its reports came before.
pub fn launch_ended(kernel: &str, checked: bool) {
    if settings::get().check != CheckLevel::Off {
        // A damaged file must be noticed even if there is no report.
        suppressing::load();
    }
    checked_run::send(|| Record::Launches(Launches { kernel: kernel.into(), count: 1, checked }));
}

/// Says, once in each process, that a kernel ran without some of its checks.
pub fn gap(kernel: &str, reason: &str) {
    static TOLD: PerProcess<Lock<BTreeSet<Gap>>> = PerProcess::new();
    let gap = Gap { kernel: kernel.into(), reason: reason.into() };
    if TOLD.get(Lock::default).lock().insert(gap.clone()) && !checked_run::send(|| Record::Gap(gap.clone())) {
        settings::print(gap);
    }
}

/// Adds what does not depend on the bug: the process, and whether the user has accepted the report.
pub(super) fn completed(report: Report) -> Report {
    let command = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    suppressing::judged(Report { process: Some(Process { id: std::process::id(), command }), ..report })
}

/// Says whether there is a log and it took the report.
fn log(report: &Report) -> bool {
    settings::get().check_log.as_ref().is_some_and(|log| {
        serde_json::to_string(report).is_ok_and(|json| files::append(log, format!("{json}\n").as_bytes()).is_ok())
    })
}

fn print_once(report: &Report) {
    static PRINTED: PerProcess<Lock<BTreeSet<Key>>> = PerProcess::new();
    if PRINTED.get(Lock::default).lock().insert(report.key()) {
        let label = if report.kernel.is_empty() { "count" } else { "count in this launch" };
        settings::print(format_args!("{}\n  {label}: {}", report.text(Style::of_standard_error()), report.count));
    }
}
