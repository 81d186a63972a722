//! What a checked run has found, in the form from which every output is made.

use std::collections::{BTreeMap, BTreeSet};

use clift_report::{Gap, Report, counted, printable};

use super::other_drivers::Sighting;
use super::tally::Tally;
use crate::vendors::{FILENAMES, VENDORS};

/// A verdict's number is the command's status, if the program succeeded.
pub enum Verdict {
    Clean = 0,
    FoundBugs = 3,
    /// Nothing was checked, or not everything.
    Incomplete = 4,
}

pub struct Results {
    pub reports: Vec<Report>,
    /// The bugs that were suppressed wherever they showed.
    pub suppressed: Vec<Report>,
    /// The checked launches of each kernel, by its name.
    pub launches: BTreeMap<String, u64>,
    /// The kernels that ran without some of their checks. They do not fail the run.
    pub gaps: BTreeSet<Gap>,
    /// A sentence for each reason why the run is incomplete.
    pub troubles: Vec<String>,
    pub program_has_succeeded: bool,
}

impl Results {
    pub fn new(tally: Tally, sightings: &[Sighting], allows_empty: bool, program_has_succeeded: bool) -> Self {
        let mut troubles = troubles(&tally, sightings);
        let reports = tally.open.into_reports();
        let open: BTreeSet<_> = reports.iter().map(Report::key).collect();
        let mut suppressed = tally.suppressed.into_reports();
        suppressed.retain(|report| !open.contains(&report.key()));
        if troubles.is_empty() && reports.is_empty() && tally.checked.is_empty() && !allows_empty {
            troubles.push(why_nothing_was_checked(tally.processes));
        }
        let troubles = troubles.iter().map(|sentence| printable(sentence)).collect();
        Self {
            reports,
            suppressed,
            launches: tally.checked,
            gaps: tally.partly_checked,
            troubles,
            program_has_succeeded,
        }
    }

    pub fn verdict(&self) -> Verdict {
        if !self.reports.is_empty() {
            Verdict::FoundBugs
        } else if !self.troubles.is_empty() {
            Verdict::Incomplete
        } else {
            Verdict::Clean
        }
    }

    /// Whether the program ran to a good end, and all its launches were checked.
    pub fn is_complete(&self) -> bool {
        self.program_has_succeeded && self.troubles.is_empty()
    }

    pub fn summary(&self) -> String {
        format!(
            "{} in {} of {}",
            counted(self.reports.len() as u64, "report", "reports"),
            counted(self.launches.values().sum(), "launch", "launches"),
            counted(self.launches.len() as u64, "kernel", "kernels"),
        )
    }

    /// How many reports were suppressed and by what, if any were.
    pub fn summary_of_suppressed(&self) -> Option<String> {
        let mut counts = BTreeMap::<_, u64>::new();
        self.suppressed
            .iter()
            .filter_map(|report| report.suppressed)
            .for_each(|by| *counts.entry(by).or_default() += 1);
        let parts: Vec<_> = counts.iter().map(|(by, count)| format!("{count} by {by}")).collect();
        let total = counted(self.suppressed.len() as u64, "report was", "reports were");
        (!parts.is_empty()).then(|| format!("{total} suppressed: {}", parts.join(", ")))
    }
}

fn troubles(tally: &Tally, sightings: &[Sighting]) -> Vec<String> {
    let mut troubles = Vec::new();
    for (kernel, &count) in &tally.unchecked {
        troubles.push(format!(
            "kernel `{kernel}` had no checks in it in {}; build it again from source",
            counted(count, "launch", "launches")
        ));
    }
    for Sighting { program, driver } in sightings {
        troubles.push(format!(
            "`{program}` loaded another driver, {}, on which nothing is checked. Have the test runner pass {VENDORS} on \
             and leave {FILENAMES} unset, or give --allow-other-drivers",
            driver.display()
        ));
    }
    troubles.extend(tally.troubles.iter().cloned());
    troubles
}

fn why_nothing_was_checked(processes: u64) -> String {
    let cause = if processes == 0 {
        format!(
            "no process used Clift. The tests may have been skipped, a runner such as tox may have dropped {VENDORS}, or \
             the program may run in a container or be linked to another driver"
        )
    } else {
        "Clift was loaded, but no kernel was launched on it. The tests may have been skipped, or may want another platform, \
         or a GPU, which `--as gpu` gives"
            .into()
    };
    format!("nothing was checked: {cause}. Give --allow-empty if that is expected")
}
