//! The file of the reports that a project has accepted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::report::Report;

const VERSION: u32 = 1;

#[derive(Default)]
pub struct Baseline {
    by_fingerprint: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
struct Header {
    clift_baseline: u32,
}

#[derive(Serialize, Deserialize)]
struct Document {
    clift_baseline: u32,
    reports: Vec<Entry>,
}

/// Only the fingerprint is compared. The rest is for people who review the file, and has no line number that could move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    kernel: String,
    kind: String,
    source: Vec<String>,
    fingerprint: String,
}

impl Baseline {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let damaged = |error| format!("it is damaged, or no baseline ({error})");
        let version = serde_json::from_str::<Header>(text).map_err(damaged)?.clift_baseline;
        if version != VERSION {
            return Err(format!("it has version {version}, and this release of Clift reads version {VERSION}"));
        }
        let entries = serde_json::from_str::<Document>(text).map_err(damaged)?.reports;
        Ok(Self { by_fingerprint: entries.into_iter().map(|entry| (entry.fingerprint.clone(), entry)).collect() })
    }

    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        self.by_fingerprint.keys().map(String::as_str)
    }

    /// Says whether the report is new to the baseline.
    pub fn add(&mut self, report: &Report) -> bool {
        let mut source: Vec<_> = report.sites().map(|site| site.source.clone()).collect();
        source.sort();
        source.dedup();
        let fingerprint = report.fingerprint.clone();
        let entry = Entry { kernel: report.kernel.clone(), kind: report.kind.name().into(), source, fingerprint };
        self.by_fingerprint.insert(report.fingerprint.clone(), entry).is_none()
    }

    /// Gives the number of entries that it took out.
    pub fn retain(&mut self, keeps: impl Fn(&str) -> bool) -> usize {
        self.by_fingerprint.extract_if(.., |fingerprint, _| !keeps(fingerprint)).count()
    }

    pub fn to_text(&self) -> String {
        let mut reports: Vec<_> = self.by_fingerprint.values().cloned().collect();
        reports.sort();
        serde_json::to_string_pretty(&Document { clift_baseline: VERSION, reports }).expect("a baseline is JSON") + "\n"
    }
}
