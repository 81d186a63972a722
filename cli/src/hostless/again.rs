//! Runs this command line again, as the program of `clift run`.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::opencl;
use crate::run::{self, RunOptions};

/// It is set in the second process. An argument would show in reports, where the command line should be one to copy.
const STAGE_VARIABLE: &str = "CLIFT_LAUNCH_STAGE";

#[derive(clap::Args)]
pub struct Again {
    #[command(flatten, next_help_heading = "Options of `clift run`")]
    pub options: RunOptions,
}

impl Again {
    /// Whether this is the process in which the options have taken effect, and which runs the kernel.
    pub fn is_done(&self) -> bool {
        env::var_os(STAGE_VARIABLE).is_some()
    }

    pub fn run(&self) -> Result<ExitCode> {
        let mut words: Vec<_> = env::args_os().collect();
        words[0] = env::current_exe().context("cannot find this command's own file")?.into();
        opencl::set_variable(STAGE_VARIABLE, "run");
        run::run_program(&words, &self.options)
    }
}
