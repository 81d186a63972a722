//! The cases of Khronos' OpenCL-CTS: reads one of its lists, and asks its programs for theirs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clift_conformance::Outcome;

use super::{Case, Verdict, read};

#[derive(clap::Args)]
pub struct Cts {
    /// The suite's build folder, which holds `test_conformance`
    build: PathBuf,
    /// One of the suite's lists, in `test_conformance`
    #[arg(long, default_value = "opencl_conformance_tests_quick.csv")]
    list: PathBuf,
}

impl Cts {
    pub fn cases(&self) -> Result<Vec<Case>> {
        let folder = std::path::absolute(self.build.join("test_conformance"))?;
        Ok(of_list(&read(&folder.join(&self.list))?, &folder))
    }
}

/// A program that gives no verdict has tested nothing. The one for SPIR writes no report, and prints its verdict.
fn judge(outcome: &Outcome, report: &str) -> Verdict {
    if report.is_empty() && outcome.stdout.trim_end().lines().last().is_some_and(|line| line.starts_with("PASSED")) {
        return Verdict::Pass;
    }
    let report: serde_json::Value = serde_json::from_str(report).unwrap_or_default();
    let has = |wanted| report["results"].as_object().is_some_and(|results| results.values().any(|it| it == wanted));
    match (has("fail"), has("pass")) {
        (true, _) => Verdict::Fail,
        (_, true) => Verdict::Pass,
        _ => Verdict::Skip,
    }
}

/// As the suite's programs match their arguments with their cases.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn listed(program: &Path) -> Vec<String> {
    let outcome = program.is_file().then(|| Outcome::of(Command::new(program).arg("--list"), Duration::from_secs(60)));
    let printed = outcome.flatten().map(|outcome| outcome.stdout).unwrap_or_default();
    printed.lines().filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect()
}

/// A row is `[DEVICE_TYPE,] TITLE, PROGRAM ARGUMENT...`, where an argument may pick cases. A program that is missing or
/// lists nothing is one case, so that it is counted.
fn of_list(list: &str, folder: &Path) -> Vec<Case> {
    let mut cases = Vec::new();
    for row in list.lines().filter(|row| !row.starts_with('#')) {
        let (title, command) = match row.split(',').map(str::trim).collect::<Vec<_>>()[..] {
            [title, command] | ["CL_DEVICE_TYPE_CPU", title, command] => (title, command),
            _ => continue,
        };
        let mut words = command.split_whitespace();
        let program = folder.join(words.next().unwrap_or_default());
        let names = listed(&program);
        let (patterns, options): (Vec<_>, Vec<_>) =
            words.partition(|&word| word == "all" || names.iter().any(|name| matches(word, name)));
        let is_picked = |name: &str| patterns.is_empty() || patterns.iter().any(|&it| it == "all" || matches(it, name));
        let case = |name: Option<&str>| {
            // The program for conversions takes its only case's name for a filter, which leaves nothing to test.
            let arguments = options.iter().copied().chain(name.filter(|_| names.len() > 1));
            let mut case = Case::new(format!("{title}/{}", name.unwrap_or("all")), &program, arguments, judge);
            // Programs find their data from their own folder.
            case.command.current_dir(program.with_file_name(""));
            case
        };
        cases.extend(names.iter().filter(|name| is_picked(name)).map(|name| case(Some(name))));
        cases.extend(names.is_empty().then(|| case(None)));
    }
    cases
}
