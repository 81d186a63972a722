//! Differential testing: seeded random kernels must give the same bytes on the driver, under several settings, as the
//! same text compiled as C.

mod expressions;
mod program;
mod reference;
mod scope;
mod statements;
mod tree;
mod types;
mod worker;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use program::Case;
pub use worker::{WorkerOptions, work};

const PRELUDE: &str = include_str!("prelude.h");
/// The kernels' argument of that name.
const NOISE: u64 = 0x1234_5678_9abc_def1;
const BATCH: usize = 50;
/// Every seed runs under these.
const MAIN_SETTINGS: [&str; 2] = ["default", "CLIFT_LANES=1"];
/// Every other seed also runs under one of these, in turn.
const OTHER_SETTINGS: [&str; 8] = [
    "CLIFT_TIER=wide",
    "CLIFT_TIER=wide,CLIFT_CPU_LEVEL=3",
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
    seeds: std::ops::Range<u64>,
    /// Run every seed under these settings alone, such as `default` or `CLIFT_LANES=4,CLIFT_CPU_LEVEL=1`
    #[arg(long)]
    settings: Vec<String>,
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
}

fn parse_seeds(text: &str) -> Result<std::ops::Range<u64>, std::num::ParseIntError> {
    match text.split_once("..") {
        Some((start, end)) => Ok(start.parse()?..end.parse()?),
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1)),
    }
}

impl Options {
    fn all_settings(&self) -> Vec<&str> {
        match self.settings.is_empty() {
            true => [&MAIN_SETTINGS[..], &OTHER_SETTINGS].concat(),
            false => self.settings.iter().map(String::as_str).collect(),
        }
    }

    fn covers(&self, settings: &str, seed: u64) -> bool {
        let turn = OTHER_SETTINGS.iter().position(|&other| other == settings);
        !self.settings.is_empty() || turn.is_none_or(|turn| seed as usize % (2 * OTHER_SETTINGS.len()) == 2 * turn)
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

/// Prints the smallest kernel found that fails in the same way: with wrong bytes, or with the same exit status.
fn shrink(seed: u64, settings: &str, mut last_fault: String, options: &Options, folder: &Path) {
    let (mut case, mut tree) = program::generate(seed);
    let kind = |fault: &str| fault.split_once('\n').map(|(status, _)| status.to_owned());
    let deadline = Instant::now() + Duration::from_secs(options.shrink_seconds);
    tree.shrink(&mut |source| {
        let smaller = [Case { source: source.to_owned(), ..case.clone() }];
        let attempt = || {
            let actual = worker::actual(&smaller, settings, options.patience.min(3)).ok()?.pop()?;
            let expected = if actual.is_ok() { reference::expected(&smaller, folder).ok()?.pop()? } else { Vec::new() };
            fault(&smaller[0], &expected, &actual).filter(|fault| kind(fault) == kind(&last_fault))
        };
        let Some(fault) = (Instant::now() < deadline).then(attempt).flatten() else { return false };
        last_fault = fault;
        [case] = smaller;
        true
    });
    println!("\n{PRELUDE}\n{}\nshrunk, under {settings}: {last_fault}\n", describe(&case));
}

pub fn run(options: &Options) -> Result<bool> {
    if options.print {
        println!("{PRELUDE}");
        options.seeds.clone().for_each(|seed| println!("{}", describe(&program::generate(seed).0)));
        return Ok(true);
    }
    // Workers inherit the driver and the cache that this chooses.
    clift_conformance::artifact("libclift.so");
    let folder = tempfile::tempdir()?;
    reference::prepare(folder.path())?;
    let (mut runs, mut failures) = (0, Vec::new());
    for start in options.seeds.clone().step_by(BATCH) {
        let cases: Vec<_> = (start..options.seeds.end).take(BATCH).map(|seed| program::generate(seed).0).collect();
        let expected = reference::expected(&cases, folder.path())?;
        for settings in options.all_settings() {
            let chosen: Vec<_> = cases.iter().filter(|case| options.covers(settings, case.seed)).cloned().collect();
            for (case, actual) in chosen.iter().zip(worker::actual(&chosen, settings, options.patience)?) {
                runs += 1;
                if let Some(fault) = fault(case, &expected[(case.seed - start) as usize], &actual) {
                    let summary: Vec<_> = fault.lines().filter(|line| !line.is_empty()).take(3).collect();
                    println!("seed {} under {settings}: {}", case.seed, summary.join(" | "));
                    failures.push((case.source.len(), case.seed, settings, fault));
                }
            }
        }
    }
    let count = failures.len();
    // The shortest kernels shrink soonest.
    failures.sort();
    failures.dedup_by_key(|(_, seed, ..)| *seed);
    for (_, seed, settings, fault) in failures.into_iter().take(options.shrink) {
        shrink(seed, settings, fault, options, folder.path());
    }
    println!("{} kernels, {runs} runs, {count} failures", options.seeds.clone().count());
    Ok(count == 0)
}
