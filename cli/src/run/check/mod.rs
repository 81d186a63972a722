//! `clift run --check`: gathers the reports of a program and of all its children, and judges the run.

mod other_drivers;
mod server;
mod tally;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result};
use clift_report::{Gap, Greeting, Kind, Launches, Record, Report, StandIn};
use clift_runtime::checked_run;
use clift_system::children;
use other_drivers::{Lookout, Sighting};
use server::Server;
use tally::Tally;

use crate::files;
use crate::vendors::{FILENAMES, VENDORS};

#[derive(clap::Args)]
pub struct CheckArguments {
    /// Report kernels' bugs, and fail if there were any or if nothing was checked
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    check: Option<CheckScope>,
    /// Write the reports to this file too
    #[arg(long, value_name = "FILE", requires = "check")]
    json: Option<PathBuf>,
    /// Leave out the reports of this kind in kernels whose names start so, such as `uninitialized:scan_`
    #[arg(long, value_name = "KIND[:KERNEL]", requires = "check")]
    ignore: Vec<Exemption>,
    /// Pass even if no kernel was launched
    #[arg(long, requires = "check")]
    allow_empty: bool,
    /// Pass even if a process lost the variables that select Clift, and loaded another OpenCL driver
    #[arg(long, requires = "check")]
    allow_other_drivers: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckScope {
    /// Bounds, alignment, read-only buffers and image coordinates
    Bounds,
    /// Also uninitialized reads, races and barriers
    All,
    /// Also what is legal but suspect
    Strict,
}

/// Reports that the user knows to be harmless, as in a library's kernels.
#[derive(Clone)]
struct Exemption {
    kind: Kind,
    kernel_prefix: String,
}

impl FromStr for Exemption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, kernel_prefix) = text.split_once(':').unwrap_or((text, ""));
        let Some(&kind) = Kind::ALL.iter().find(|kind| kind.name() == name) else {
            let names: Vec<_> = Kind::ALL.iter().map(|kind| kind.name()).collect();
            return Err(format!("the kinds are {}", names.join(", ")));
        };
        Ok(Self { kind, kernel_prefix: kernel_prefix.into() })
    }
}

impl Exemption {
    fn covers(&self, report: &Report) -> bool {
        report.kind == self.kind && report.kernel.starts_with(&self.kernel_prefix)
    }
}

/// A verdict's number is the command's status, if the program succeeded.
pub enum Verdict {
    Clean = 0,
    FoundBugs = 3,
    /// Nothing was checked, or not everything.
    Incomplete = 4,
}

pub struct Check<'a> {
    arguments: &'a CheckArguments,
    server: Server,
    lookout: Option<Lookout>,
    json: Option<File>,
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl<'a> Check<'a> {
    /// Gives nothing without `--check`. `vendors` is the value of the variable that selects Clift.
    pub fn begin(
        command: &mut Command,
        arguments: &'a CheckArguments,
        vendors: &Path,
        stand_in: Option<StandIn>,
    ) -> Result<Option<Self>> {
        let (level, setting) = match arguments.check {
            None => return Ok(None),
            Some(CheckScope::Bounds) => (clift_report::Level::Bounds, "bounds"),
            Some(CheckScope::All) => (clift_report::Level::All, "1"),
            Some(CheckScope::Strict) => (clift_report::Level::Strict, "strict"),
        };
        let json = arguments.json.as_deref().map(files::create).transpose()?;
        // A daemon stays a descendant, so that it still finds this run among its ancestors.
        children::adopt_orphans();
        let server = Server::start(Greeting { level, stand_in }).context("cannot listen for reports")?;
        // A process that outlives the run keeps its checks, and prints its reports.
        command.env("CLIFT_CHECK", setting);
        if let Some(socket) = server.socket_file() {
            command.env(checked_run::VARIABLE, socket);
        }
        let lookout = if arguments.allow_other_drivers { None } else { Some(Lookout::start(vendors)?) };
        Ok(Some(Self { arguments, server, lookout, json }))
    }

    pub fn finish(self) -> Result<Verdict> {
        let sightings = self.lookout.map(Lookout::finish).unwrap_or_default();
        let tally = self.server.finish();
        // A run inside another, as CTest's may be, answers for its own reports, but its launches count in both.
        for (kernel, &count) in &tally.checked {
            checked_run::send(|| Record::Launches(Launches { kernel: kernel.clone(), count, checked: true }));
        }

        let mut reports = tally.reports();
        reports.retain(|report| !self.arguments.ignore.iter().any(|exemption| exemption.covers(report)));
        for report in &reports {
            eprintln!("clift: {}\n  count: {}", report.message, report.count);
        }
        eprintln!(
            "clift: {} in {} of {}",
            counted(reports.len() as u64, "report", "reports"),
            counted(tally.checked.values().sum(), "launch", "launches"),
            counted(tally.checked.len() as u64, "kernel", "kernels"),
        );
        for Gap { kernel, reason } in &tally.partly_checked {
            eprintln!("clift: kernel `{kernel}` was not fully checked: {reason}");
        }
        let mut gaps = gaps(&tally, &sightings);
        if gaps.is_empty() && reports.is_empty() && tally.checked.is_empty() && !self.arguments.allow_empty {
            gaps.push(why_nothing_was_checked(&tally));
        }
        for gap in &gaps {
            eprintln!("clift: {gap}");
        }
        if let Some(mut file) = self.json {
            writeln!(file, "{}", serde_json::to_string_pretty(&reports)?).context("cannot write the JSON file")?;
        }
        Ok(if !reports.is_empty() {
            Verdict::FoundBugs
        } else if !gaps.is_empty() {
            Verdict::Incomplete
        } else {
            Verdict::Clean
        })
    }
}

/// A sentence for each sign that some launches were not checked.
fn gaps(tally: &Tally, sightings: &[Sighting]) -> Vec<String> {
    let mut gaps = Vec::new();
    for (kernel, &count) in &tally.unchecked {
        gaps.push(format!(
            "kernel `{kernel}` had no checks in it in {}; build it again from source",
            counted(count, "launch", "launches")
        ));
    }
    for Sighting { program, driver } in sightings {
        gaps.push(format!(
            "`{program}` loaded another driver, {}, on which nothing is checked. Have the test runner pass {VENDORS} on \
             and leave {FILENAMES} unset, or give --allow-other-drivers",
            driver.display()
        ));
    }
    if let Some(reason) = &tally.loss {
        gaps.push(format!("reports may have been lost: {reason}"));
    }
    gaps
}

fn why_nothing_was_checked(tally: &Tally) -> String {
    let cause = if tally.processes == 0 {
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
