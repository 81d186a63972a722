//! The `clift` command.

mod build;
mod cache;
mod check;
mod doctor;
mod files;
mod install;
mod manual;
mod opencl;
mod run;
mod system;
mod trace;
mod vendors;
mod watch;
mod witness;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Clift runs OpenCL programs on the CPU.
#[derive(Parser)]
#[command(name = "clift", version)]
enum Command {
    /// Run a program with Clift as its only OpenCL platform
    Run(run::Options),
    /// Compile a file of OpenCL C, and print its diagnostics
    Build(build::Options),
    /// Say how each kernel of a file is vectorized, and which lines are slow
    Explain(build::Options),
    /// Find out why a program sees no platform, and run a kernel
    Doctor,
    /// Show or clear the cache of built programs
    Cache { action: Option<cache::Action> },
    /// Copy Clift into the system, and register it with the ICD loader
    Install(install::Places),
    /// Remove what `install` added
    Uninstall(install::Places),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for `man -l -`
    Man,
}

fn print(bytes: io::Result<Vec<u8>>) -> anyhow::Result<ExitCode> {
    io::stdout().write_all(&bytes?)?;
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    if std::env::args_os().next().is_some_and(|name| name == witness::NAME) {
        return witness::serve();
    }
    let result = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Build(options) => build::run(&options, false),
        Command::Explain(options) => build::run(&options, true),
        Command::Doctor => doctor::run().map(|()| ExitCode::SUCCESS),
        Command::Cache { action } => cache::run(action.unwrap_or_default()).map(|()| ExitCode::SUCCESS),
        Command::Install(places) => places.install(&Command::command()).map(|()| ExitCode::SUCCESS),
        Command::Uninstall(places) => places.uninstall().map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => print(Ok(manual::completions(Command::command(), shell))),
        Command::Man => print(manual::page(Command::command())),
    };
    result.unwrap_or_else(|error| {
        eprintln!("clift: {error:#}");
        ExitCode::FAILURE
    })
}
