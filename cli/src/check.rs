//! `clift run --check`: gathers the reports of a program and of all its children.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
use serde_json::Value;

/// The status when the program succeeded but there were reports.
const FOUND_BUGS: u8 = 3;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    /// Bounds, alignment, read-only buffers and image coordinates
    Bounds,
    /// Also uninitialized reads, races and barriers
    All,
}

/// Outlives the signals that end a program, so that a run which is cut short still gives its reports.
fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn forward(signal: libc::c_int) {
        // SAFETY: `kill` may be called in a handler.
        unsafe { libc::kill(CHILD.load(Ordering::Relaxed), signal) };
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    // A terminal sends the first two to the child itself.
    let handle = |from_others| {
        let from_terminal = [libc::SIGINT, libc::SIGQUIT].map(|signal| (signal, libc::SIG_IGN));
        for (signal, action) in
            from_terminal.into_iter().chain([(libc::SIGTERM, from_others), (libc::SIGHUP, from_others)])
        {
            // SAFETY: each action is a valid one.
            unsafe { libc::signal(signal, action) };
        }
    };
    handle(forward as *const () as libc::sighandler_t);
    let status = child.wait();
    handle(libc::SIG_DFL);
    status
}

/// One report for each site and kind, in the order of first appearance, with the sum of its counts.
fn merge(log: &File) -> Result<Vec<Value>> {
    let (mut reports, mut places) = (Vec::<Value>::new(), BTreeMap::new());
    for line in BufReader::new(log).lines() {
        let report: Value = serde_json::from_str(&line?)?;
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

/// The inner error is the program's failure to start.
pub fn run(command: &mut Command, level: Level, json: Option<&Path>) -> Result<io::Result<ExitCode>> {
    let create = |path: &Path| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let json = json.map(create).transpose()?;
    let log = tempfile::Builder::new().prefix("clift-check-").tempfile().context("cannot make a file for reports")?;
    let setting = if matches!(level, Level::Bounds) { "bounds" } else { "1" };
    let status = match wait_for(command.env("CLIFT_CHECK", setting).env("CLIFT_CHECK_LOG", log.path())) {
        Ok(status) => status,
        Err(error) => return Ok(Err(error)),
    };

    let reports = merge(log.as_file()).context("cannot read the reports")?;
    for report in &reports {
        eprintln!("clift: {}\n  count: {}", report["message"].as_str().unwrap_or_default(), report["count"]);
    }
    eprintln!("clift: {} report{}", reports.len(), if reports.len() == 1 { "" } else { "s" });
    if let Some(mut file) = json {
        writeln!(file, "{:#}", Value::from(reports.as_slice())).context("cannot write the JSON file")?;
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8;
    Ok(Ok(ExitCode::from(if code == 0 && !reports.is_empty() { FOUND_BUGS } else { code })))
}
