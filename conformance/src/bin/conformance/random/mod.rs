//! Differential testing: seeded random kernels must give the same bytes on the driver, under several settings, as the
//! same text compiled as C.

mod coverage;
mod expressions;
mod idioms;
mod indices;
mod irreducible;
mod patterns;
mod program;
mod reference;
mod scope;
mod statements;
mod tree;
mod types;
mod waits;
mod worker;

use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use coverage::Comparison;
use program::Case;
use tempfile::TempDir;
pub use worker::{WorkerOptions, work};

const PRELUDE: &str = include_str!("prelude.h");
/// The kernels' argument of that name.
const NOISE: u64 = 0x1234_5678_9abc_def1;
/// The most seeds that share one run of clang, and one worker for each setting.
const MAX_BATCH: u64 = 256;
/// Every seed runs under these.
const MAIN_SETTINGS: [&str; 2] = ["default", "CLIFT_LANES=1"];
/// Every odd seed also runs under one of these, in turn. They make the most assumptions.
const TAILORED_SETTINGS: [&str; 4] = [
    "CLIFT_TIER=tailored",
    "CLIFT_TIER=tailored,CLIFT_CPU_LEVEL=3",
    "CLIFT_TIER=tailored,CLIFT_LIKE_NEON=1",
    "CLIFT_TIER=tailored,CLIFT_LANES=16",
];
/// Every even seed also runs under one of these, in turn.
const OTHER_SETTINGS: [&str; 9] = [
    "CLIFT_TIER=wide",
    "CLIFT_TIER=wide,CLIFT_CPU_LEVEL=3",
    "CLIFT_TIER=wide,CLIFT_LIKE_NEON=1",
    "CLIFT_LANES=4",
    "CLIFT_LANES=16",
    "CLIFT_LANES=own",
    "CLIFT_LANES=own,CLIFT_TIER=wide",
    "CLIFT_CPU_LEVEL=1",
    "CLIFT_CPU_LEVEL=2",
];

#[derive(clap::Args)]
pub struct Options {
    /// One seed, or a range such as 0..10000
    #[arg(value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// Run every seed under these settings alone, such as `default` or `CLIFT_LANES=4,CLIFT_CPU_LEVEL=1`
    #[arg(long)]
    settings: Vec<String>,
    /// Also compare the driver's coverage of each kernel with that of llvm-cov. Failures are then not shrunk
    #[arg(long)]
    coverage: bool,
    /// Print the kernels and run nothing
    #[arg(long)]
    print: bool,
    /// Shrink and print this many failures, and give one line for each of the others
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Seconds to spend on shrinking one failure
    #[arg(long, default_value_t = 60)]
    shrink_seconds: u64,
    /// Seconds after which a kernel counts as hung
    #[arg(long, default_value_t = 20)]
    patience: u32,
    /// Batches of seeds to run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, std::num::ParseIntError> {
    match text.split_once("..") {
        Some((start, end)) => Ok(start.parse()?..end.parse()?),
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1)),
    }
}

impl Options {
    fn all_settings(&self) -> Vec<&str> {
        match self.settings.is_empty() {
            true => [&MAIN_SETTINGS[..], &TAILORED_SETTINGS, &OTHER_SETTINGS].concat(),
            false => self.settings.iter().map(String::as_str).collect(),
        }
    }

    fn covers(&self, settings: &str, seed: u64) -> bool {
        let extra: &[&str] = if seed.is_multiple_of(2) { &OTHER_SETTINGS } else { &TAILORED_SETTINGS };
        !self.settings.is_empty()
            || MAIN_SETTINGS.contains(&settings)
            || extra[(seed / 2) as usize % extra.len()] == settings
    }
}

/// What is wrong with a result, if anything.
fn fault(case: &Case, expected: &[u8], actual: &Result<Vec<u8>, String>) -> Option<String> {
    let actual = match actual {
        Ok(actual) => actual,
        Err(ending) => return Some(ending.clone()),
    };
    let hex = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
    let mut start = 0;
    for (name, size, length) in &case.outputs {
        let pairs = expected[start..].chunks(*size).zip(actual[start..].chunks(*size)).take(*length);
        let wrong: Vec<_> = pairs.enumerate().filter(|(_, (expected, actual))| expected != actual).collect();
        if let Some((index, (expected, actual))) = wrong.first() {
            let (actual, expected, count) = (hex(actual), hex(expected), wrong.len());
            let first: Vec<_> = wrong.iter().take(12).map(|(index, _)| index).collect();
            return Some(format!(
                "{name}[{index}] is 0x{actual}, not 0x{expected}; {count} of {length} differ, from {first:?}"
            ));
        }
        start += size * length;
    }
    None
}

fn describe(case: &Case) -> String {
    let Case { seed, global, local, offset, options, source, .. } = case;
    format!("// seed {seed}: global {global:?}, local {local:?}, offset {offset:?}, options `{options}`\n{source}")
}

/// Prints the smallest kernel found that fails in the same way: with wrong bytes, a failed build or the same exit status.
fn shrink(seed: u64, settings: &str, mut last_fault: String, options: &Options, folder: &Path) {
    let (mut case, mut tree) = program::generate(seed);
    let kind = |fault: &str| {
        fault.split_once('\n').map(|(status, errors)| (status.to_owned(), errors.contains(worker::BUILD_FAILED)))
    };
    let deadline = Instant::now() + Duration::from_secs(options.shrink_seconds);
    tree.shrink(&mut |source| {
        let smaller = [Case { source: source.to_owned(), ..case.clone() }];
        let attempt = || {
            let actual = worker::actual(&smaller, settings, options.patience.min(3), folder).ok()?.pop()?;
            let expected =
                if actual.is_ok() { reference::expected(&smaller, folder, &[]).ok()?.pop()? } else { Vec::new() };
            fault(&smaller[0], &expected, &actual).filter(|fault| kind(fault) == kind(&last_fault))
        };
        let Some(fault) = (Instant::now() < deadline).then(attempt).flatten() else { return false };
        last_fault = fault;
        [case] = smaller;
        true
    });
    println!("\n{PRELUDE}\n{}\nshrunk, under {settings}: {last_fault}\n", describe(&case));
}

/// A folder that holds the inputs, for the reference and the workers.
fn workspace() -> Result<TempDir> {
    static INPUTS: LazyLock<[Vec<u8>; 3]> = LazyLock::new(program::inputs);
    let folder = tempfile::tempdir()?;
    for (name, bytes) in program::INPUT_FILES.iter().zip(&*INPUTS) {
        fs::write(folder.path().join(name), bytes)?;
    }
    Ok(folder)
}

/// Failures are ordered by the length of their source, since the shortest kernels shrink soonest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Failure<'a> {
    source_length: usize,
    seed: u64,
    settings: &'a str,
    fault: String,
}

#[derive(Default)]
struct Findings<'a> {
    runs: usize,
    failures: Vec<Failure<'a>>,
}

fn run_batch<'a>(seeds: Range<u64>, options: &'a Options, findings: &Mutex<Findings<'a>>) -> Result<()> {
    let folder = workspace()?;
    let cases: Vec<_> = seeds.clone().map(|seed| program::generate(seed).0).collect();
    let expected =
        reference::expected(&cases, folder.path(), if options.coverage { coverage::CLANG_FLAGS } else { &[] })?;
    let comparison = options.coverage.then(|| Comparison::new(&cases, folder.path())).transpose()?;
    for settings in options.all_settings() {
        let chosen: Vec<_> = cases.iter().filter(|case| options.covers(settings, case.seed)).cloned().collect();
        let for_worker = comparison.as_ref().map_or(settings.into(), |comparison| comparison.extend(settings));
        let results = worker::actual(&chosen, &for_worker, options.patience, folder.path())?;
        let of_coverage = comparison.as_ref().map_or(Ok(vec![None; chosen.len()]), |it| it.faults(&chosen))?;
        let mut findings = findings.lock().expect("no batch has panicked");
        for ((case, actual), of_coverage) in chosen.iter().zip(results).zip(of_coverage) {
            findings.runs += 1;
            if let Some(fault) = fault(case, &expected[(case.seed - seeds.start) as usize], &actual).or(of_coverage) {
                let summary: Vec<_> = fault.lines().filter(|line| !line.is_empty()).take(3).collect();
                println!("seed {} under {settings}: {}", case.seed, summary.join(" | "));
                findings.failures.push(Failure { source_length: case.source.len(), seed: case.seed, settings, fault });
            }
        }
    }
    Ok(())
}

fn run_batches(options: &Options) -> Result<Findings<'_>> {
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
    let Range { start, end } = options.seeds;
    let size = end.saturating_sub(start).div_ceil(jobs as u64).clamp(1, MAX_BATCH);
    let findings = Mutex::default();
    let run_share = |job| {
        let mut starts = (start..end).step_by(size as usize).skip(job).step_by(jobs);
        starts.try_for_each(|first| run_batch(first..end.min(first.saturating_add(size)), options, &findings))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|job| scope.spawn(move || run_share(job))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no batch has panicked"))
    })?;
    Ok(findings.into_inner().expect("no batch has panicked"))
}

pub fn run(options: &Options) -> Result<bool> {
    if options.print {
        println!("{PRELUDE}");
        options.seeds.clone().for_each(|seed| println!("{}", describe(&program::generate(seed).0)));
        return Ok(true);
    }
    // Workers inherit the driver that this chooses.
    clift_conformance::artifact("libclift.so");
    let Findings { runs, mut failures } = run_batches(options)?;
    let count = failures.len();
    failures.sort();
    failures.dedup_by_key(|failure| failure.seed);
    for Failure { seed, settings, fault, .. } in
        failures.into_iter().take(if options.coverage { 0 } else { options.shrink })
    {
        shrink(seed, settings, fault, options, workspace()?.path());
    }
    println!("{} kernels, {runs} runs, {count} failures", options.seeds.clone().count());
    Ok(count == 0)
}
