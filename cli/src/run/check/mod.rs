//! `clift run --check`: gathers the reports of a program and of all its children, and judges the run.

mod accepting;
mod connection;
mod other_drivers;
mod output;
mod results;
mod runners;
mod server;
mod tally;

use std::path::Path;
use std::process::Command;

use accepting::{AcceptArguments, BaselineUpdate};
use anyhow::{Context, Result};
use clift_report::{Greeting, Launches, Record, StandIn};
use clift_runtime::checked_run;
use clift_system::children;
use other_drivers::Lookout;
use output::{OutputArguments, Outputs};
use results::{Results, Verdict};
use runners::Sockets;
use server::Server;

#[derive(clap::Args)]
pub struct CheckArguments {
    /// Report kernels' bugs, and fail if there were any or if nothing was checked
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    check: Option<CheckScope>,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    accept: AcceptArguments,
    /// Pass even if no kernel was launched
    #[arg(long, requires = "check")]
    allow_empty: bool,
    /// Pass even if a process lost the variables that select Clift, and loaded another OpenCL driver
    #[arg(long, requires = "check")]
    allow_other_drivers: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckScope {
    /// Bounds, alignment, the rights to buffers, and image coordinates
    Bounds,
    /// Also undefined values, races, barriers, and the mistakes of the host
    All,
    /// Also what is legal but suspect
    Strict,
}

impl CheckArguments {
    /// Checks as a captured launch was checked, unless `--check` was given.
    pub fn default_to(&mut self, level: clift_capture::CheckLevel) {
        self.check.get_or_insert(match level {
            clift_capture::CheckLevel::Bounds => CheckScope::Bounds,
            clift_capture::CheckLevel::All => CheckScope::All,
            clift_capture::CheckLevel::Strict => CheckScope::Strict,
        });
    }
}

pub struct Check<'a> {
    arguments: &'a CheckArguments,
    server: Server,
    lookout: Option<Lookout>,
    outputs: Outputs,
    baseline_update: Option<BaselineUpdate>,
}

impl<'a> Check<'a> {
    /// Gives nothing without `--check`. `vendors` is the value of the variable that selects Clift, and `test_runner` the
    /// process that the command is attached to.
    pub fn begin(
        command: &mut Command,
        arguments: &'a CheckArguments,
        vendors: &Path,
        stand_in: Option<StandIn>,
        test_runner: Option<u32>,
    ) -> Result<Option<Self>> {
        let (level, setting) = match arguments.check {
            None => return Ok(None),
            Some(CheckScope::Bounds) => (clift_report::Level::Bounds, "bounds"),
            Some(CheckScope::All) => (clift_report::Level::All, "1"),
            Some(CheckScope::Strict) => (clift_report::Level::Strict, "strict"),
        };
        let (filter, baseline_update) = arguments.accept.load()?;
        let outputs = Outputs::create(&arguments.output, arguments.accept.inputs())?;
        // A daemon stays a descendant, so that it still finds this run among its ancestors.
        children::adopt_orphans();
        let sources = super::sources::folders(command, outputs.first_file());
        let root = test_runner.unwrap_or_else(std::process::id);
        let server =
            Server::start(&Greeting { level, stand_in, filter, sources }, root).context("cannot listen for reports")?;
        // A process that outlives the run keeps its checks, and prints its reports.
        command.env("CLIFT_CHECK", setting);
        match server.socket_file() {
            Some(socket) => command.env(checked_run::VARIABLE, socket),
            None => command.env_remove(checked_run::VARIABLE),
        };
        let lookout = if arguments.allow_other_drivers { None } else { Some(Lookout::start(vendors, root)?) };
        Ok(Some(Self { arguments, server, lookout, outputs, baseline_update }))
    }

    /// Lets the processes of a test runner ask for the reports of each test.
    pub fn listen_for_runners(&self) -> Result<Sockets> {
        self.server.socket_file().context("cannot make a socket in the temporary folder")?;
        runners::listen(&self.server).context("cannot listen for the test runner")
    }

    pub fn finish(self, program_has_succeeded: bool) -> Result<Verdict> {
        let sightings = self.lookout.map(Lookout::finish).unwrap_or_default();
        let results = Results::new(self.server.finish(), &sightings, self.arguments.allow_empty, program_has_succeeded);
        // A run inside another, as CTest's may be, answers for its own reports, but its launches and gaps count in both.
        for (kernel, &count) in &results.launches {
            checked_run::send(|| Record::Launches(Launches { kernel: kernel.clone(), count, checked: true }));
        }
        for gap in &results.gaps {
            checked_run::send(|| Record::Gap(gap.clone()));
        }
        let written = self.outputs.write(&results);
        if let Some(update) = self.baseline_update {
            eprintln!("clift: {}", update.write(&results)?);
        }
        written.map(|()| results.verdict())
    }
}
