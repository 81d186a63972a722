//! `clift run --check`: gathers the reports of a program and of all its children.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::watch::{self, Log};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    /// Bounds, alignment, read-only buffers and image coordinates
    Bounds,
    /// Also uninitialized reads, races and barriers
    All,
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
    pub fn finish(self) -> Result<bool> {
        let reports = merge(&self.log).context("cannot read the reports")?;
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
