//! `clift run`.

mod attach;
mod capture;
mod check;
pub mod sources;
mod trace;
mod watch;
pub mod witness;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use capture::{CaptureArguments, Capturing};
use check::{Check, CheckArguments};
use clift_system::children;
use sources::SourceArguments;
use trace::Trace;

use crate::coverage::{Coverage, CoverageArguments};
use crate::stand_in::StandInArguments;
use crate::{files, vendors};

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    options: RunOptions,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// The options that `launch` and `replay` take too.
#[derive(clap::Args)]
pub struct RunOptions {
    #[command(flatten)]
    stand_in: StandInArguments,
    #[command(flatten)]
    pub check: CheckArguments,
    #[command(flatten)]
    coverage: CoverageArguments,
    #[command(flatten)]
    sources: SourceArguments,
    /// Write API calls, queues and their commands as a timeline for Perfetto, and print the time of each kernel
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    capture: CaptureArguments,
    /// Start no program, but serve the test runner that has started this command
    #[arg(long, hide = true, value_name = "PROCESS")]
    attach: Option<u32>,
}

pub fn run(arguments: &RunArguments) -> Result<ExitCode> {
    run_program(&arguments.command, &arguments.options)
}

/// `words` are the program and its arguments.
pub fn run_program(words: &[OsString], arguments: &RunOptions) -> Result<ExitCode> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    arguments.sources.select(&mut command)?;
    sources::save_beside(&mut command, arguments.coverage.file());
    let vendors = vendors::select(&mut command, &files::library()?);
    let stand_in = arguments.stand_in.select(&mut command)?;
    let capturing = Capturing::begin(&mut command, &arguments.capture)?;
    let check = Check::begin(&mut command, &arguments.check, &vendors, stand_in, arguments.attach)?;
    let trace = arguments.trace.as_ref().map(|path| Trace::begin(&mut command, path)).transpose()?;
    let coverage = Coverage::begin(&mut command, &arguments.coverage)?;
    let has_work_afterwards = check.is_some() || coverage.is_some() || trace.is_some() || capturing.is_some();
    let mut tests_have_passed = true;
    let ending = if arguments.attach.is_some() {
        tests_have_passed = attach::serve(&command, check.as_ref())?;
        Ok(ExitStatus::default())
    } else if has_work_afterwards {
        watch::wait_for(&mut command)
    } else {
        Err(children::replace_process(&mut command))
    };
    let status = match ending {
        Ok(status) => status,
        Err(error) => return Ok(cannot_start(&command, &error)),
    };
    // A timeline that cannot be written must not cost the reports.
    let traced = trace.map(Trace::finish).transpose();
    let covered = coverage.map(Coverage::finish).transpose();
    let verdict = check.map(|check| check.finish(status.success() && tests_have_passed)).transpose()?;
    let captured = capturing.map(Capturing::finish);
    traced.context("cannot write the timeline")?;
    let mut verdicts = verdict.map(|it| it as u8).into_iter().chain(covered?.map(|it| it as u8)).chain(captured);
    Ok(match verdicts.find(|&verdict| verdict != 0) {
        Some(verdict) if status.success() => ExitCode::from(verdict),
        _ => watch::end_like(status),
    })
}

/// Ends with the status that a shell would give.
fn cannot_start(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("clift: cannot run {}: {error}", command.get_program().display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
