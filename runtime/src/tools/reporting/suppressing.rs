//! Applies the suppressions of the run and those that this process's own settings name.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use clift_report::suppression::{self, Filter};
use clift_report::{Key, Record, Report, SuppressedBy, printable};
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::ending;
use crate::{checked_run, settings};

fn read_settings() -> Result<Filter, String> {
    let settings = settings::get();
    let mut filter = Filter::default();
    // A run has looked for the project's file from its own folder.
    if checked_run::filter().is_none() {
        filter.add_project_file()?;
    }
    if let Some(path) = &settings.check_suppressions {
        filter.add_file(path)?;
    }
    if let Some(path) = &settings.check_baseline {
        filter.accept(&suppression::read_baseline(path)?);
    }
    for rule in settings.check_ignore.iter().flat_map(|list| list.split(',')) {
        filter.ignore(rule.trim().parse().map_err(|cause: String| printable(&format!("CLIFT_CHECK_IGNORE: {cause}")))?);
    }
    Ok(filter)
}

/// Settings that cannot be used suppress nothing, and count as a failure.
pub(super) fn load() -> &'static Filter {
    static FILTER: PerProcess<OnceLock<Filter>> = PerProcess::new();
    FILTER.get(OnceLock::new).get_or_init(|| {
        read_settings().unwrap_or_else(|cause| {
            let is_sent = checked_run::send(|| Record::BadSetting(cause.clone()));
            if !is_sent || settings::get().check_fail.is_some() {
                settings::print(&cause);
            }
            ending::note_failure(is_sent);
            Filter::default()
        })
    })
}

#[derive(Clone)]
struct Judgement {
    fingerprint: String,
    suppressed: Option<SuppressedBy>,
}

/// Sets `fingerprint` and `suppressed`. That reads source files, so it is done once for each bug.
pub(super) fn judged(mut report: Report) -> Report {
    static JUDGED: PerProcess<Lock<BTreeMap<Key, Judgement>>> = PerProcess::new();
    let filters = [Some(load()), checked_run::filter()];
    let mut known = JUDGED.get(Lock::default).lock();
    let judgement = known.entry(report.key()).or_insert_with_key(|key| {
        report.fingerprint = key.fingerprint();
        let suppressed = filters.into_iter().flatten().filter_map(|filter| filter.judge(&report)).min();
        Judgement { fingerprint: report.fingerprint.clone(), suppressed }
    });
    let Judgement { fingerprint, suppressed } = judgement.clone();
    Report { fingerprint, suppressed, ..report }
}
