//! `clift run`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::check::{self, Check};
use crate::trace::Trace;
use crate::{files, watch};

/// The status when the program succeeded but there were reports.
const FOUND_BUGS: u8 = 3;

#[derive(clap::Args)]
pub struct Options {
    /// Report kernels' bugs, and fail if there were any
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    check: Option<check::Level>,
    /// Write the reports to this file too
    #[arg(long, value_name = "FILE", requires = "check")]
    json: Option<PathBuf>,
    /// Leave out the reports of this kind in kernels whose names start so, such as `uninitialized:scan_`
    #[arg(long, value_name = "KIND[:KERNEL]", requires = "check")]
    ignore: Vec<check::Exemption>,
    /// Write builds, copies and launches as a timeline for Perfetto, and print the time of each kernel
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]).env(files::SELECTOR, files::library()?);
    let check = options.check.map(|level| Check::begin(&mut command, level, options.json.as_deref())).transpose()?;
    let trace = options.trace.as_ref().map(|path| Trace::begin(&mut command, path)).transpose()?;
    let ending = if check.is_none() && trace.is_none() { Err(command.exec()) } else { watch::wait_for(&mut command) };
    let status = match ending {
        Ok(status) => status,
        Err(error) => return Ok(cannot_start(&command, &error)),
    };
    trace.map(Trace::finish).transpose().context("cannot write the timeline")?;
    let found_bugs = check.map(|check| check.finish(&options.ignore)).transpose()? == Some(true);
    Ok(ExitCode::from(if status == 0 && found_bugs { FOUND_BUGS } else { status }))
}

/// Ends with the status that a shell would give.
fn cannot_start(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("clift: cannot run {}: {error}", command.get_program().display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
