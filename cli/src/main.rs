//! The `clift` command.

#![deny(unsafe_code)]

mod build;
mod build_limits;
mod cache;
mod coverage;
mod debug;
mod doctor;
mod files;
mod hostless;
mod install;
mod manual;
#[allow(unsafe_code)]
mod opencl;
mod profile;
mod run;
mod stand_in;
mod vendors;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use run::witness;

/// Clift runs OpenCL programs on the CPU.
#[derive(Parser)]
#[command(name = "clift", version)]
enum Invocation {
    /// Run a program with Clift as its only OpenCL platform
    Run(run::RunArguments),
    /// Run a program under gdb or lldb, with its kernels compiled for debugging
    Debug(debug::DebugArguments),
    /// Compile a file of OpenCL C, and print its diagnostics
    Build(build::BuildArguments),
    /// Say how each kernel of a file is vectorized, and which lines are slow
    Explain(build::BuildArguments),
    /// Run one kernel of a file, with arguments from the command line, and print or save its outputs
    Launch(hostless::launch::LaunchArguments),
    /// Run a launch that `run --capture` saved, here or on another driver, and show where the outputs differ
    Replay(hostless::replay::ReplayArguments),
    /// Merge the coverage that programs have left in folders, print a table by file, and write it as LCOV
    Coverage(coverage::MergeArguments),
    /// List the devices that Clift can stand in for, print one, or capture one
    Profile(profile::ProfileArguments),
    /// Find out why a program sees no platform, and run a kernel
    Doctor,
    /// Show or clear the cache of built programs
    Cache { action: Option<cache::Action> },
    /// Copy Clift into the system, and register it with the ICD loader
    Install(install::Destination),
    /// Remove what `install` added
    Uninstall(install::Destination),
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
    let result = match Invocation::parse() {
        Invocation::Run(arguments) => run::run(&arguments),
        Invocation::Debug(arguments) => debug::run(&arguments),
        Invocation::Build(arguments) => build::run(&arguments, false),
        Invocation::Explain(arguments) => build::run(&arguments, true),
        Invocation::Launch(arguments) => hostless::launch::run(&arguments),
        Invocation::Replay(arguments) => hostless::replay::run(arguments),
        Invocation::Coverage(arguments) => coverage::merge(&arguments),
        Invocation::Profile(arguments) => profile::run(&arguments).map(|()| ExitCode::SUCCESS),
        Invocation::Doctor => doctor::run().map(|()| ExitCode::SUCCESS),
        Invocation::Cache { action } => cache::run(action.unwrap_or_default()).map(|()| ExitCode::SUCCESS),
        Invocation::Install(destination) => destination.install(&Invocation::command()).map(|()| ExitCode::SUCCESS),
        Invocation::Uninstall(destination) => destination.uninstall().map(|()| ExitCode::SUCCESS),
        Invocation::Completions { shell } => print(Ok(manual::completions(Invocation::command(), shell))),
        Invocation::Man => print(manual::page(Invocation::command())),
    };
    result.unwrap_or_else(|error| {
        eprintln!("clift: {error:#}");
        ExitCode::FAILURE
    })
}
