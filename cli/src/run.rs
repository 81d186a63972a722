//! `clift run`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::{check, files};

#[derive(clap::Args)]
pub struct Options {
    /// Report kernels' bugs, and fail if there were any
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    check: Option<check::Level>,
    /// Write the reports to this file too
    #[arg(long, value_name = "FILE", requires = "check")]
    json: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]).envs(files::selecting_variables()?);
    let outcome = match options.check {
        Some(level) => check::run(&mut command, level, options.json.as_deref())?,
        None => Err(command.exec()),
    };
    Ok(outcome.unwrap_or_else(|error| cannot_start(&command, &error)))
}

/// Ends with the status that a shell would give.
fn cannot_start(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("clift: cannot run {}: {error}", command.get_program().display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
