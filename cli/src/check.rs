//! `clift run --check`: gathers the reports of a program and of all its children.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clift_runtime::REPORT_KINDS;
use serde_json::Value;

use crate::watch::{self, Log};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    /// Bounds, alignment, read-only buffers and image coordinates
    Bounds,
    /// Also uninitialized reads, races and barriers
    All,
}

/// Reports that the user knows to be harmless, as in a library's kernels.
#[derive(Clone)]
pub struct Exemption {
    kind: String,
    kernel_prefix: String,
}

impl FromStr for Exemption {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, kernel_prefix) = text.split_once(':').unwrap_or((text, ""));
        ensure!(REPORT_KINDS.contains(&kind), "the kinds are {}", REPORT_KINDS.join(", "));
        Ok(Self { kind: kind.into(), kernel_prefix: kernel_prefix.into() })
    }
}

impl Exemption {
    fn covers(&self, report: &Value) -> bool {
        report["kind"] == self.kind && report["kernel"].as_str().is_some_and(|it| it.starts_with(&self.kernel_prefix))
    }
}

/// One report for each site and kind, in the order of first appearance, with the sum of its counts.
fn merge(log: &Log) -> Result<Vec<Value>> {
    let (mut reports, mut places) = (Vec::<Value>::new(), BTreeMap::new());
    for report in log.entries() {
        let report = report?;
        let key = ["kernel", "file", "line", "column", "source", "access", "kind"].map(|name| report[name].to_string());
        let place = *places.entry(key).or_insert(reports.len());
        let count = |report: &Value| report["count"].as_u64().unwrap_or(0);
        match reports.get_mut(place) {
            Some(first) => first["count"] = (count(first) + count(&report)).into(),
            None => reports.push(report),
        }
    }
    Ok(reports)
}

pub struct Check {
    log: Log,
    json: Option<File>,
}

impl Check {
    pub fn begin(command: &mut Command, level: Level, json: Option<&Path>) -> Result<Self> {
        command.env("CLIFT_CHECK", if matches!(level, Level::Bounds) { "bounds" } else { "1" });
        Ok(Self { json: json.map(watch::create).transpose()?, log: Log::new(command, "CLIFT_CHECK_LOG")? })
    }

    /// Says whether there were reports.
    pub fn finish(self, exemptions: &[Exemption]) -> Result<bool> {
        let mut reports = merge(&self.log).context("cannot read the reports")?;
        reports.retain(|report| !exemptions.iter().any(|exemption| exemption.covers(report)));
        for report in &reports {
            eprintln!("clift: {}\n  count: {}", report["message"].as_str().unwrap_or_default(), report["count"]);
        }
        eprintln!("clift: {} report{}", reports.len(), if reports.len() == 1 { "" } else { "s" });
        if let Some(mut file) = self.json {
            writeln!(file, "{:#}", Value::from(reports.as_slice())).context("cannot write the JSON file")?;
        }
        Ok(!reports.is_empty())
    }
}
