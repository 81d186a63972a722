//! Gives a run's results in each form that was asked for. `docs/reports.md` describes them.

mod github;
mod junit;
mod project;
mod sarif;
mod terminal;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::results::Results;
use crate::files;

#[derive(clap::Args)]
pub struct OutputArguments {
    /// Write the reports to this file too, as JSON
    #[arg(long, value_name = "FILE", requires = "check")]
    json: Option<PathBuf>,
    /// Write the reports to this file too, as SARIF 2.1.0 for code scanning
    #[arg(long, value_name = "FILE", requires = "check")]
    sarif: Option<PathBuf>,
    /// Write the reports to this file too, as JUnit XML
    #[arg(long, value_name = "FILE", requires = "check")]
    junit: Option<PathBuf>,
}

type Format = fn(&Results) -> String;

pub struct Outputs(Vec<(PathBuf, File, Format)>);

fn json(results: &Results) -> String {
    serde_json::to_string_pretty(&results.reports).expect("reports are JSON")
}

impl Outputs {
    /// `inputs` are files that must not be overwritten.
    pub fn create<'a>(arguments: &OutputArguments, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<Self> {
        let formats: [(_, Format); 3] =
            [(&arguments.json, json), (&arguments.sarif, sarif::document), (&arguments.junit, junit::document)];
        let mut taken: Vec<_> = inputs.cloned().collect();
        let mut outputs = Vec::new();
        for (path, format) in formats {
            let Some(path) = path else { continue };
            let file = path.canonicalize().ok().filter(|file| file.is_file());
            let is_taken = file.is_some() && taken.iter().any(|other| other.canonicalize().ok() == file);
            ensure!(!is_taken, "two options name the file {}", path.display());
            outputs.push((path.clone(), files::create(path)?, format));
            taken.push(path.clone());
        }
        Ok(Self(outputs))
    }

    pub fn first_file(&self) -> Option<&Path> {
        self.0.first().map(|(path, ..)| &**path)
    }

    /// A file that cannot be written does not cost the others.
    pub fn write(self, results: &Results) -> Result<()> {
        let mut outcome = Ok(());
        for (path, mut file, format) in self.0 {
            let written = writeln!(file, "{}", format(results));
            outcome = outcome.and(written.with_context(|| format!("cannot write {}", path.display())));
        }
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            eprint!("{}", github::annotations(results));
        }
        eprint!("{}", terminal::text(results));
        outcome
    }
}
