//! Runs cases on the driver, in a process that may crash or hang and that has its own settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clift_conformance::{Arg, Cl, Outcome, Range};

use super::program::{Case, INPUT_FILES};
use super::{NOISE, PRELUDE};

pub const BUILD_FAILED: &str = "the build failed";

#[derive(clap::Args)]
pub struct WorkerOptions {
    /// Holds the inputs.
    inputs: PathBuf,
    /// Holds the cases, and gets their results.
    folder: PathBuf,
    /// Seconds that one case may take.
    patience: u32,
}

fn result_file(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("result{index}"))
}

pub fn work(options: &WorkerOptions) -> Result<()> {
    let cases: Vec<Case> = serde_json::from_slice(&fs::read(options.folder.join("cases"))?)?;
    let cl = Cl::new();
    let [bytes, floats, doubles] = INPUT_FILES.map(|name| fs::read(options.inputs.join(name)));
    let [bytes, floats, doubles] = [bytes?, floats?, doubles?].map(|input| cl.buffer(&input));
    for (index, case) in cases.iter().enumerate() {
        // SAFETY: it only sets a timer, whose signal ends this process.
        unsafe { libc::alarm(options.patience * clift_conformance::slowdown()) };
        let program = cl.program([PRELUDE, "#line 1\n", &case.source].concat());
        anyhow::ensure!(program.try_build(&case.options).is_ok(), "{BUILD_FAILED}:\n{}", program.log());
        let outputs: Vec<_> = case.outputs.iter().map(|(_, size, length)| cl.zeroed::<u8>(size * length)).collect();
        let items = case.items() as i32;
        let mut arguments: Vec<&dyn Arg> = vec![&bytes, &floats, &doubles, &items, &NOISE];
        arguments.extend(outputs.iter().map(|output| output as &dyn Arg));
        let range = Range { global: case.global.clone(), local: case.local.clone(), offset: Some(case.offset.clone()) };
        if let Err(status) = program.kernel("k").try_run(range, &arguments) {
            anyhow::bail!("the launch failed with {status}");
        }
        fs::write(
            result_file(&options.folder, index),
            outputs.iter().map(|output| output.read()).collect::<Vec<_>>().concat(),
        )?;
    }
    Ok(())
}

/// For each case, its outputs or how it ended the worker. `settings` is a list of `NAME=VALUE` with commas between.
///
/// The workspace holds the inputs, and a cache through which the runs of a case under several settings share one build.
pub fn actual(cases: &[Case], settings: &str, patience: u32, workspace: &Path) -> Result<Vec<Result<Vec<u8>, String>>> {
    let mut results = Vec::new();
    while results.len() < cases.len() {
        let left = &cases[results.len()..];
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("cases"), serde_json::to_vec(left)?)?;
        let mut worker = Command::new(std::env::current_exe()?);
        worker.arg("random-worker").arg(workspace).arg(folder.path()).arg(patience.to_string());
        worker.env("CLIFT_CACHE_DIR", workspace.join("cache"));
        worker.envs(settings.split(',').filter_map(|setting| setting.split_once('=')));
        let outcome = Outcome::of(&mut worker, Duration::MAX).expect("there is no limit");
        results.extend((0..left.len()).map_while(|index| fs::read(result_file(folder.path(), index)).ok()).map(Ok));
        if results.len() < cases.len() {
            results.push(Err(format!("{}\n{}", outcome.status, outcome.stderr.trim_end())));
        } else {
            anyhow::ensure!(outcome.status.success(), "a worker failed at its exit: {outcome:?}");
        }
    }
    Ok(results)
}
