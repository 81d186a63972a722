//! Checking mode.

mod host;
mod memory;
mod seeded;
mod spirv;

use std::process::Command;

use clift_conformance::{Child, artifact};
use serde_json::Value;

use crate::command::outcome;

/// Runs `body` in checking mode, where `reports` works.
fn checked(settings: &[(&str, &str)], body: impl FnOnce()) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let child = Child::new().env("CLIFT_CHECK", "1").env("CLIFT_CHECK_LOG", log.path());
    settings.iter().fold(child, |child, (name, value)| child.env(name, value)).run(body).assert_success();
}

/// Takes the reports made since the last call.
fn reports() -> Vec<Value> {
    let log = std::env::var_os("CLIFT_CHECK_LOG").unwrap();
    let lines = std::fs::read_to_string(&log).unwrap();
    std::fs::write(log, "").unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_one_report(expected: Value) {
    let reports = reports();
    assert_eq!(reports.len(), 1, "{reports:#?}");
    for (key, value) in expected.as_object().unwrap() {
        match value.as_object() {
            Some(side) => side.iter().for_each(|(inner, value)| assert_eq!(&reports[0][key][inner], value, "{inner}")),
            None => assert_eq!(&reports[0][key], value, "{key} of {:#}", reports[0]),
        }
    }
}

#[track_caller]
fn assert_clean(arguments: &[&str]) {
    let log = tempfile::NamedTempFile::new().unwrap();
    outcome(Command::new(artifact("conformance")).args(arguments).env("CLIFT_CHECK_LOG", log.path())).assert_success();
    assert_eq!(std::fs::read_to_string(log).unwrap(), "");
}

#[test]
fn random_kernels_keep_their_results_and_get_no_report() {
    assert_clean(&["random", "200..220", "--settings", "CLIFT_CHECK=1"]);
}

#[test]
fn the_benchmarks_keep_their_results_and_get_no_report() {
    assert_clean(&["bench", "check", "--small", "--time", "0"]);
}
