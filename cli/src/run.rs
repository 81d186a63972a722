//! `clift run`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::files;

#[derive(clap::Args)]
pub struct Options {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let library = files::library()?;
    let mut command = Command::new(&options.command[0]);
    // ocl-icd takes a library in the first variable. Khronos' loader finds no folder there, and reads the second.
    command.args(&options.command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    let error = command.exec();
    Ok(cannot_start(&command, &error))
}

/// Ends with the status that a shell would give.
fn cannot_start(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("clift: cannot run {}: {error}", command.get_program().display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
