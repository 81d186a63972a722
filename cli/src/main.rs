//! The `clift` command.

mod check;
mod files;
mod install;
mod run;

use std::process::ExitCode;

use clap::Parser;

/// Clift runs OpenCL programs on the CPU.
#[derive(Parser)]
#[command(name = "clift", version)]
enum Command {
    /// Run a program with Clift as its only OpenCL platform
    Run(run::Options),
    /// Copy Clift into the system, and register it with the ICD loader
    Install(install::Places),
    /// Remove what `install` added
    Uninstall(install::Places),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Install(places) => places.install().map(|()| ExitCode::SUCCESS),
        Command::Uninstall(places) => places.uninstall().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        eprintln!("clift: {error:#}");
        ExitCode::FAILURE
    })
}
