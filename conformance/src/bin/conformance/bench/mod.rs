//! Times kernels under several settings and drivers in one run, since only ratios within a run mean anything.

mod measure;
mod workloads;

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clift_conformance::{Cl, artifact};
use measure::{Measurement, measure};
use workloads::Workload;

/// Settings of Clift to compare with the default, and whether only compute-bound kernels count in their mean.
const SETTINGS: [(&str, &str, bool); 4] = [
    ("one-lane", "CLIFT_LANES=1", false),
    ("one-core", "CLIFT_THREADS=1", true),
    ("bounds", "CLIFT_CHECK=bounds", false),
    ("check", "CLIFT_CHECK=1", false),
];

#[derive(clap::Args)]
pub struct Options {
    /// What to compare with: one-lane, one-core, bounds, check, or NAME=LIBRARY[,VARIABLE=VALUE...] for any driver,
    /// where an empty LIBRARY is Clift
    #[arg(default_values = ["one-lane", "one-core"], value_parser = Variant::parse)]
    others: Vec<Variant>,
    /// Run everything this many times, in turn, and keep the best times
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Run the kernels whose names start with one of these, such as `sgemm,math/exp`
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Use sizes that an interpreter can finish
    #[arg(long)]
    small: bool,
    /// Milliseconds for which each kernel is launched again and again
    #[arg(long, default_value_t = 500)]
    time: u64,
}

impl Selection {
    fn workloads(&self) -> Vec<Workload> {
        let chosen = |name: &str| match self.only.is_empty() {
            true => !name.contains('/'),
            false => self.only.iter().any(|start| name.starts_with(start)),
        };
        workloads::all(self.small).into_iter().filter(|workload| chosen(&workload.name)).collect()
    }
}

#[derive(Clone, Default)]
struct Variant {
    name: String,
    variables: Vec<(String, String)>,
    compute_bound_only: bool,
}

impl Variant {
    fn parse(text: &str) -> Result<Self> {
        if let Some(&(name, setting, compute_bound_only)) = SETTINGS.iter().find(|(name, ..)| *name == text) {
            return Ok(Self { compute_bound_only, ..Self::parse(&format!("{name}=,{setting}"))? });
        }
        let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let mut variables: Vec<_> = text.split(',').map(pair).collect::<Option<_>>().context("expected NAME=VALUE")?;
        let (name, library) = variables.remove(0);
        variables.extend((!library.is_empty()).then(|| ("OCL_ICD_VENDORS".to_owned(), library)));
        Ok(Self { name, variables, compute_bound_only: false })
    }

    fn measure(&self, selection: &Selection) -> Result<Vec<Measurement>> {
        let cache = tempfile::tempdir()?;
        let mut worker = Command::new(std::env::current_exe()?);
        worker.args(["bench-worker", "--time", &selection.time.to_string()]).args(selection.small.then_some("--small"));
        worker.args(selection.only.iter().flat_map(|start| ["--only", start]));
        worker.env("XDG_CACHE_HOME", cache.path()).env("CLIFT_CACHE_DIR", cache.path()).envs(self.variables.clone());
        let output = worker.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{} ended with {}", self.name, output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

pub fn work(selection: &Selection) -> Result<()> {
    let (cl, time) = (Cl::new(), Duration::from_millis(selection.time));
    let measurements: Vec<_> = selection.workloads().iter().map(|workload| measure(&cl, workload, time)).collect();
    println!("{}", serde_json::to_string(&measurements)?);
    Ok(())
}

/// Prints times in milliseconds, each with its ratio to the default's. `times` has a row for each variant.
fn print_table(title: &str, workloads: &[Workload], variants: &[Variant], times: &[Vec<f64>]) {
    print!("\n{title:20}{:>10}", variants[0].name);
    variants[1..].iter().for_each(|variant| print!("{:>12}{:>9}", variant.name, "ratio"));
    for (index, workload) in workloads.iter().enumerate() {
        print!("\n{:20}{:10.2}", workload.name, times[0][index] * 1e3);
        times[1..].iter().for_each(|row| print!("{:12.2}{:9.2}", row[index] * 1e3, row[index] / times[0][index]));
    }
    print!("\n{:30}", "geometric mean");
    for (variant, row) in variants.iter().zip(times).skip(1) {
        let counted =
            (0..workloads.len()).filter(|&index| workloads[index].compute_bound || !variant.compute_bound_only);
        let logarithms: Vec<_> = counted.map(|index| (row[index] / times[0][index]).ln()).collect();
        let note = if variant.compute_bound_only { "(compute)" } else { "" };
        print!("{note:>12}{:9.2}", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
    }
    println!();
}

/// False if any variant's results differ from the default's.
pub fn run(options: &Options) -> Result<bool> {
    // Workers inherit the driver that this chooses.
    artifact("libclift.so");
    let workloads = options.selection.workloads();
    ensure!(!workloads.is_empty(), "no kernel has such a name");
    let variants = [vec![Variant { name: "default".into(), ..Variant::default() }], options.others.clone()].concat();
    let round = |_| variants.iter().map(|variant| variant.measure(&options.selection)).collect::<Result<Vec<_>>>();
    let rounds: Vec<Vec<Vec<Measurement>>> = (0..options.rounds).map(round).collect::<Result<_>>()?;

    let best = |figure: fn(&Measurement) -> f64| -> Vec<Vec<f64>> {
        let least = |variant: usize, kernel: usize| {
            rounds.iter().map(|round| figure(&round[variant][kernel])).fold(f64::MAX, f64::min)
        };
        (0..variants.len()).map(|variant| (0..workloads.len()).map(|kernel| least(variant, kernel)).collect()).collect()
    };
    print_table("first result, ms", &workloads, &variants, &best(|measurement| measurement.first));
    print_table("steady, ms", &workloads, &variants, &best(|measurement| measurement.steady));

    let mut agree = true;
    for (variant, measurements) in variants.iter().zip(&rounds[0]) {
        for ((workload, ours), theirs) in workloads.iter().zip(&rounds[0][0]).zip(measurements) {
            if !ours.agrees_with(theirs, workload) {
                println!("{}: the default and {} give different results", workload.name, variant.name);
                agree = false;
            }
        }
    }
    Ok(agree)
}
