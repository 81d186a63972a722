//! `clift debug`.

mod program;
mod session;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clift_runtime::settings;
use clift_system::children;
pub use session::SessionArguments;

use crate::run::sources::SourceArguments;
use crate::stand_in::StandInArguments;
use crate::{files, vendors};

#[derive(clap::Args)]
pub struct DebugArguments {
    #[command(flatten)]
    session: SessionArguments,
    /// Stop only in the work-item with this global id, such as `17` or `3,5`
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = work_item)]
    item: Option<String>,
    /// Check kernels, and stop at each bug when it first shows
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(value_parser = ["bounds", "all", "strict"])]
    check: Option<String>,
    #[command(flatten)]
    stand_in: StandInArguments,
    #[command(flatten)]
    sources: SourceArguments,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn work_item(text: &str) -> Result<String, &'static str> {
    settings::work_item(text).map(|_| text.into()).ok_or("expected one to three numbers with commas between them")
}

/// Replaces this process by the debugger.
pub fn run(arguments: &DebugArguments) -> Result<ExitCode> {
    let mut command = arguments.session.debugger_command(&program::as_binary(&arguments.command)?)?;
    vendors::select(&mut command, &files::library()?);
    arguments.sources.select(&mut command)?;
    arguments.stand_in.select(&mut command)?;
    if let Some(scope) = &arguments.check {
        command.env("CLIFT_CHECK", if scope == "all" { "1" } else { scope });
    }
    start(&mut command, arguments.item.as_deref())
}

/// Replaces this process by the debugger that `command` starts, with kernels compiled for it.
pub fn start(command: &mut Command, item: Option<&str>) -> Result<ExitCode> {
    command.env("CLIFT_DEBUG", "1").envs(item.map(|item| ("CLIFT_DEBUG_ITEM", item)));
    let error = children::replace_process(command);
    Err(error).with_context(|| format!("cannot run the debugger {}", command.get_program().display()))
}
