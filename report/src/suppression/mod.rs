//! Decides which reports the user has accepted. `docs/reports.md` describes the ways to say so.
//!
//! The driver applies a [`Filter`] in every mode, so a report is judged alike with and without the command.

mod baseline;
mod comment;
mod file;
mod rule;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use baseline::Baseline;
pub(crate) use comment::advice_on_comment;
pub use rule::Rule;
use serde::{Deserialize, Serialize};

use crate::escape::printable;
use crate::report::{Report, SuppressedBy};

/// The name of the file of suppressions that is found without being named.
const PROJECT_FILE: &str = "clift-suppressions.toml";

#[derive(Default, Serialize, Deserialize)]
pub struct Filter {
    ignored: Vec<Rule>,
    from_files: Vec<Rule>,
    /// The fingerprints of a baseline's reports.
    accepted: BTreeSet<String>,
    /// A baseline is being made.
    accepts_all: bool,
}

impl Filter {
    pub fn ignore(&mut self, rule: Rule) {
        self.ignored.push(rule);
    }

    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        self.from_files.extend(read(path, "the suppressions", file::parse)?);
        Ok(())
    }

    /// Adds the nearest file of the usual name, from the working folder up to the project's root, if there is one.
    pub fn add_project_file(&mut self) -> Result<(), String> {
        let Ok(start) = std::env::current_dir() else { return Ok(()) };
        let root = project_root(&start);
        let folders = start.ancestors().take_while(|folder| folder.starts_with(root));
        let mut paths = folders.map(|folder| folder.join(PROJECT_FILE));
        paths.find(|path: &PathBuf| path.symlink_metadata().is_ok()).map_or(Ok(()), |path| self.add_file(&path))
    }

    pub fn accept(&mut self, baseline: &Baseline) {
        self.accepted.extend(baseline.fingerprints().map(str::to_owned));
    }

    pub fn accept_all(&mut self) {
        self.accepts_all = true;
    }

    /// The report must have its fingerprint.
    pub fn judge(&self, report: &Report) -> Option<SuppressedBy> {
        let any_covers = |rules: &[Rule]| rules.iter().any(|rule| rule.covers(report));
        if comment::covers(report) {
            Some(SuppressedBy::Comment)
        } else if any_covers(&self.from_files) {
            Some(SuppressedBy::File)
        } else if any_covers(&self.ignored) {
            Some(SuppressedBy::Ignore)
        } else {
            (self.accepts_all || self.accepted.contains(&report.fingerprint)).then_some(SuppressedBy::Baseline)
        }
    }
}

pub fn read_baseline(path: &Path) -> Result<Baseline, String> {
    read(path, "the baseline", Baseline::parse)
}

/// The top of the Git working tree that holds a folder, or else the folder itself.
pub fn project_root(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}

/// Keys are ASCII, so comments and reasons may be in any encoding that extends it.
fn read<T>(path: &Path, what: &str, parse: fn(&str) -> Result<T, String>) -> Result<T, String> {
    let parsed = fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| {
        if bytes.contains(&0) {
            return Err("the file is binary or in UTF-16; save it as UTF-8".into());
        }
        parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
    });
    parsed.map_err(|cause| printable(&format!("cannot use {what} {}: {cause}", path.display())))
}
