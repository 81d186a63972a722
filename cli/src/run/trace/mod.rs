//! `clift run --trace`: writes a timeline in the Trace Event format, and prints the time of each kernel.

mod queues;
mod totals;

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::mem;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use queues::Queues;
use serde_json::Value;
use tempfile::NamedTempFile;
use totals::Totals;

use crate::files;

pub struct Trace {
    /// The driver appends its events here, in the program and in all its children.
    log: NamedTempFile,
    timeline: File,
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
        let mut separator = "";
        write!(timeline, r#"{{"traceEvents":["#)?;
        let mut write = |event: &Value| write!(timeline, "{}\n{event}", mem::replace(&mut separator, ","));

        let mut totals = Totals::default();
        let mut queues = Queues::default();
        for line in BufReader::new(self.log.as_file()).split(b'\n') {
            // A process that is killed may leave half a line, which must not cost the rest.
            let Ok(event) = serde_json::from_slice::<Value>(&line?) else { continue };
            queues.note(&event);
            match event["cat"].as_str() {
                // These only serve the tracks of queues.
                Some("enqueue" | "end" | "other") => continue,
                Some("api") => {}
                _ => totals.add(&event),
            }
            write(&event)?;
        }
        queues.draw(&mut write)?;
        writeln!(timeline, "\n]}}")?;
        timeline.flush()?;
        totals.print();
        Ok(())
    }
}
