//! Runs this command line again: as the program of `clift run`, and then under the debugger if that is asked for.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::debug::{self, SessionArguments};
use crate::opencl;
use crate::run::{self, RunOptions};

/// It tells how far the command has got. An argument would show in reports, whose command line should be one to copy.
const STAGE_VARIABLE: &str = "CLIFT_LAUNCH_STAGE";
const UNDER_RUN: &str = "run";
const UNDER_DEBUGGER: &str = "debug";

#[derive(clap::Args)]
#[command(mut_group("SessionArguments", |group| group.requires("debug")))]
pub struct Again {
    /// Run under gdb or lldb, which stops at a breakpoint, a fault or a report
    #[arg(long)]
    debug: bool,
    /// With --debug, stop only in the work-item with this global id, such as `17` or `3,5`
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = debug::work_item, requires = "debug")]
    item: Option<String>,
    #[command(flatten, next_help_heading = "Options of `clift debug`, for --debug")]
    session: SessionArguments,
    #[command(flatten, next_help_heading = "Options of `clift run`")]
    pub options: RunOptions,
}

impl Again {
    /// Whether this is the process in which the options have taken effect, and which runs the kernel.
    pub fn is_done(&self) -> bool {
        env::var(STAGE_VARIABLE).is_ok_and(|stage| stage == UNDER_DEBUGGER || stage == UNDER_RUN && !self.debug)
    }

    /// Whether `clift run` has turned the options into this process's environment.
    pub fn is_under_run(&self) -> bool {
        env::var(STAGE_VARIABLE).is_ok_and(|stage| stage == UNDER_RUN)
    }

    pub fn run(&self) -> Result<ExitCode> {
        let mut words: Vec<_> = env::args_os().collect();
        words[0] = env::current_exe().context("cannot find this command's own file")?.into();
        if !self.is_under_run() {
            opencl::set_variable(STAGE_VARIABLE, UNDER_RUN);
            return run::run_program(&words, &self.options);
        }
        let mut command = self.session.debugger_command(&words)?;
        debug::start(command.env(STAGE_VARIABLE, UNDER_DEBUGGER), self.item.as_deref())
    }
}
