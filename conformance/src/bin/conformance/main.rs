//! Checks that take longer than a test: random kernels, benchmarks and outside suites.

mod bench;
mod random;
mod scale;
mod suite;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Time kernels under the default settings, beside other settings and other drivers
    Bench(bench::Options),
    #[command(hide = true)]
    BenchWorker(bench::Selection),
    /// Show how much longer ten times the work-items or ten times the source takes
    Scale(scale::Options),
    /// Run Khronos' OpenCL-CTS, which must be built already
    Cts {
        #[command(flatten)]
        cts: suite::Cts,
        #[command(flatten)]
        options: suite::Options,
    },
    /// Run the tests of an installed OpenCL program
    Client {
        #[command(subcommand)]
        client: suite::Client,
        #[command(flatten)]
        options: suite::Options,
    },
    /// Compare random kernels on the driver with the same code compiled as C
    Random(random::Options),
    #[command(hide = true)]
    RandomWorker(random::WorkerOptions),
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Command::parse() {
        Command::Bench(options) => bench::run(&options)?,
        Command::BenchWorker(selection) => bench::work(&selection).map(|()| true)?,
        Command::Scale(options) => {
            scale::run(&options);
            true
        }
        Command::Cts { cts, options } => suite::run(|| cts.cases(), &options)?,
        Command::Client { client, options } => suite::run(|| client.cases(), &options)?,
        Command::Random(options) => random::run(&options)?,
        Command::RandomWorker(options) => random::work(&options).map(|()| true)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
