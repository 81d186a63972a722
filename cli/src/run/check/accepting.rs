//! The options that suppress reports, and the making of a baseline.

use std::collections::BTreeSet;
use std::path::{self, PathBuf};

use anyhow::{Context, Error, Result, bail};
use clift_report::suppression::{self, Baseline, Filter, Rule};
use clift_report::{SuppressedBy, counted, printable};

use super::results::Results;
use crate::files;

#[derive(clap::Args)]
pub struct AcceptArguments {
    /// Leave out the reports of this kind in kernels whose names start so, such as `uninitialized:scan_`
    #[arg(long, value_name = "KIND[:KERNEL]", requires = "check")]
    ignore: Vec<Rule>,
    /// Leave out the reports that this file describes, as well as those of the project's clift-suppressions.toml
    #[arg(long, value_name = "FILE", requires = "check")]
    suppressions: Vec<PathBuf>,
    /// Accept the reports that this file lists, and fail only on new ones
    #[arg(long, value_name = "FILE", requires = "check")]
    baseline: Option<PathBuf>,
    /// Write this run's reports to the baseline, and accept them
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

/// A baseline that is written again when the run ends.
pub struct BaselineUpdate {
    path: PathBuf,
    baseline: Baseline,
}

impl AcceptArguments {
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.suppressions.iter().chain(&self.baseline)
    }

    /// Reads the files before the program starts, so that a damaged one wastes no run.
    pub fn load(&self) -> Result<(Filter, Option<BaselineUpdate>)> {
        let mut filter = Filter::default();
        self.ignore.iter().for_each(|rule| filter.ignore(rule.clone()));
        filter.add_project_file().map_err(Error::msg)?;
        self.suppressions.iter().try_for_each(|path| filter.add_file(path)).map_err(Error::msg)?;
        let Some(path) = &self.baseline else { return Ok((filter, None)) };

        // Making a missing one unasked would let a misspelt name pass every run.
        let baseline = match path.try_exists() {
            Ok(false) if self.update_baseline => Baseline::default(),
            Ok(false) => bail!("there is no baseline {}; make it with --update-baseline", path.display()),
            _ => suppression::read_baseline(path).map_err(Error::msg)?,
        };
        if !self.update_baseline {
            filter.accept(&baseline);
            return Ok((filter, None));
        }
        filter.accept_all();
        // A symbolic link stays one.
        let path = path.canonicalize().or_else(|_| path::absolute(path))?;
        let folder = path.parent().context("the baseline must be a file")?;
        tempfile::tempfile_in(folder).with_context(|| format!("cannot write {}", path.display()))?;
        Ok((filter, Some(BaselineUpdate { path, baseline })))
    }
}

impl BaselineUpdate {
    /// Gives a sentence on what has changed. Only a complete run shows that a report is gone.
    pub fn write(mut self, results: &Results) -> Result<String> {
        let accepted = || results.suppressed.iter().filter(|report| report.suppressed == Some(SuppressedBy::Baseline));
        let added = accepted().filter(|report| self.baseline.add(report)).count();
        let seen: BTreeSet<_> = accepted().map(|report| report.fingerprint.as_str()).collect();
        let is_conclusive = results.is_complete() && !results.launches.is_empty();
        let removed = self.baseline.retain(|fingerprint| !is_conclusive || seen.contains(fingerprint));
        let name = printable(&self.path.to_string_lossy());
        files::replace(&self.path, self.baseline.to_text().as_bytes(), 0o644)
            .with_context(|| format!("cannot write {name}"))?;
        let total = counted(self.baseline.fingerprints().count() as u64, "report", "reports");
        let why = if is_conclusive { "" } else { ", since the run failed or was incomplete" };
        Ok(format!("the baseline {name} has {total}: {added} added, {removed} removed{why}"))
    }
}
