//! Adds up what the processes of a run have sent.

use std::collections::{BTreeMap, BTreeSet};

use clift_report::{Gap, Key, Launches, Record, Report};

#[derive(Default)]
pub struct Tally {
    /// How many processes have joined the run.
    pub processes: u64,
    /// The launches of each kernel, by its name.
    pub checked: BTreeMap<String, u64>,
    pub unchecked: BTreeMap<String, u64>,
    /// The kernels that ran without some of their checks.
    pub partly_checked: BTreeSet<Gap>,
    /// Why records were lost, if any were.
    pub loss: Option<String>,
    /// The first report of each bug, with the sum of the counts.
    reports: Vec<Report>,
    /// Where each bug is in `reports`.
    index_of: BTreeMap<Key, usize>,
    early_reports: BTreeMap<Key, Report>,
}

impl Tally {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Launches(Launches { kernel, count, checked }) => {
                let launches = if checked { &mut self.checked } else { &mut self.unchecked };
                *launches.entry(kernel).or_default() += count;
            }
            Record::Report(report) => {
                let index = *self.index_of.entry(report.key()).or_insert(self.reports.len());
                match self.reports.get_mut(index) {
                    Some(first) => first.count += report.count,
                    None => self.reports.push(report),
                }
            }
            Record::Gap(gap) => {
                self.partly_checked.insert(gap);
            }
            Record::EarlyReport(report) => {
                self.early_reports.entry(report.key()).or_insert(report);
            }
        }
    }

    /// One report for each bug, in the order of first appearance. Those of launches that never ended come last.
    pub fn reports(&self) -> Vec<Report> {
        let cut_short = self.early_reports.iter().filter(|(key, _)| !self.index_of.contains_key(key));
        self.reports.iter().chain(cut_short.map(|(_, report)| report)).cloned().collect()
    }
}
