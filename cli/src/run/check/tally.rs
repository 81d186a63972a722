//! Adds up what the processes of a run have sent.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use clift_report::{Gap, Key, Launches, Record, Report};

/// One report for each bug, in the order of files and lines.
#[derive(Default)]
pub struct Bugs(BTreeMap<Key, Report>);

impl Bugs {
    /// Adds up the counts. The case that is kept does not depend on the order in which threads and processes got there.
    pub fn add(&mut self, mut report: Report) {
        fn rank(report: &Report) -> impl Ord {
            let command = report.process.as_ref().map(|process| &process.command);
            (report.suppressed, &report.side.work_item, &report.message, command)
        }
        match self.0.entry(report.key()) {
            Entry::Vacant(entry) => _ = entry.insert(report),
            Entry::Occupied(mut entry) => {
                let kept = entry.get_mut();
                if rank(&report) < rank(kept) {
                    mem::swap(kept, &mut report);
                }
                kept.count = kept.count.saturating_add(report.count);
                kept.tests.append(&mut report.tests);
            }
        }
    }

    pub fn into_reports(self) -> Vec<Report> {
        self.0.into_values().collect()
    }
}

#[derive(Default)]
pub struct Tally {
    /// How many processes have joined the run.
    pub processes: u64,
    /// The launches of each kernel, by its name.
    pub checked: BTreeMap<String, u64>,
    pub unchecked: BTreeMap<String, u64>,
    /// The kernels that ran without some of their checks.
    pub partly_checked: BTreeSet<Gap>,
    /// Sentences that say why the run cannot be trusted, such as that records were lost.
    pub troubles: BTreeSet<String>,
    pub open: Bugs,
    pub suppressed: Bugs,
    /// For each process that runs tests, by its id, the reports that it has not asked for yet.
    pub unclaimed: BTreeMap<u32, Bugs>,
}

impl Tally {
    /// `runner` is the process that runs tests which the sender belongs to.
    pub fn add(&mut self, record: Record, runner: Option<u32>) {
        match record {
            Record::Launches(Launches { kernel, count, checked }) => {
                let launches = if checked { &mut self.checked } else { &mut self.unchecked };
                *launches.entry(kernel).or_default() += count;
            }
            Record::Report(report) | Record::EarlyReport(report) => {
                match runner.and_then(|runner| self.unclaimed.get_mut(&runner)) {
                    Some(unclaimed) => unclaimed.add(report),
                    None => self.file(report),
                }
            }
            Record::Gap(gap) => _ = self.partly_checked.insert(gap),
            Record::BadSetting(cause) => _ = self.troubles.insert(cause),
        }
    }

    pub fn file(&mut self, report: Report) {
        if report.suppressed.is_some() { self.suppressed.add(report) } else { self.open.add(report) }
    }

    pub fn note_loss(&mut self, cause: &str) {
        self.troubles.insert(format!("reports may have been lost: {cause}"));
    }

    /// Files the reports that no test has claimed.
    pub fn close(&mut self) {
        mem::take(&mut self.unclaimed).into_values().flat_map(Bugs::into_reports).for_each(|report| self.file(report));
    }
}
