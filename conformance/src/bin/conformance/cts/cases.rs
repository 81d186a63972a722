//! Reads one of the suite's lists, and asks its programs for their cases.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clift_conformance::Outcome;

pub struct Case {
    /// The list's title for a row, a slash, and the program's name for the case.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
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
pub fn of_list(list: &str, folder: &Path) -> Vec<Case> {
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
        let case = |name: Option<&str>| Case {
            name: format!("{title}/{}", name.unwrap_or("all")),
            program: program.clone(),
            arguments: options.iter().copied().chain(name).map(str::to_owned).collect(),
        };
        cases.extend(names.iter().filter(|name| is_picked(name)).map(|name| case(Some(name))));
        cases.extend(names.is_empty().then(|| case(None)));
    }
    cases
}
