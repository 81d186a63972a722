//! `clift run --trace`: writes a timeline in the Trace Event format, and prints the time of each kernel.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::files;

pub struct Trace {
    /// The driver appends its events here, in the program and in all its children.
    log: NamedTempFile,
    timeline: File,
}

/// The launches of one kernel, or the commands of one kind. Times are in microseconds.
#[derive(Default)]
struct Total {
    count: u64,
    time: f64,
    longest: f64,
}

impl Trace {
    pub fn begin(command: &mut Command, path: &Path) -> Result<Self> {
        let timeline = files::create(path)?;
        let log = NamedTempFile::with_prefix("clift-").context("cannot make a temporary file")?;
        command.env("CLIFT_TRACE_LOG", log.path());
        Ok(Self { log, timeline })
    }

    pub fn finish(self) -> Result<()> {
        let mut timeline = BufWriter::new(self.timeline);
        let mut totals = BTreeMap::<String, Total>::new();
        write!(timeline, r#"{{"traceEvents":["#)?;
        for (index, line) in BufReader::new(self.log.as_file()).lines().enumerate() {
            let event: Value = serde_json::from_str(&line?)?;
            write!(timeline, "{}\n{event}", if index == 0 { "" } else { "," })?;
            let [category, name] = ["cat", "name"].map(|key| event[key].as_str().unwrap_or_default());
            let row = if category == "kernel" { name.into() } else { format!("({category})") };
            let total = totals.entry(row).or_default();
            let time = event["dur"].as_f64().unwrap_or_default();
            total.count += 1;
            total.time += time;
            total.longest = total.longest.max(time);
        }
        writeln!(timeline, "\n]}}")?;
        timeline.flush()?;

        let mut rows = Vec::from_iter(totals);
        rows.sort_by(|a, b| b.1.time.total_cmp(&a.1.time));
        eprintln!("{:>11} {:>9} {:>11} {:>11}  kernel", "total ms", "count", "mean ms", "longest ms");
        for (name, Total { count, time, longest }) in rows {
            let [time, mean, longest] = [time, time / count as f64, longest].map(|microseconds| microseconds / 1e3);
            eprintln!("{time:11.3} {count:9} {mean:11.3} {longest:11.3}  {name}");
        }
        Ok(())
    }
}
