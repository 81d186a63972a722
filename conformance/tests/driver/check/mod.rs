//! Checking mode.

mod host;

use std::collections::BTreeSet;
use std::process::Command;

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Local, Range, artifact, info_text};
use serde_json::Value;

use crate::command::outcome;

const BUGS: &str = include_str!("bugs.cl");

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

/// Runs the kernels of `bugs.cl`, and compares the reports of these kinds with its comments.
fn run_seeded_bugs(is_found: fn(&str) -> bool) {
    let cl = Cl::new();
    let program = cl.build(BUGS, "-w -cl-std=CL3.0");
    let numbers: Vec<i32> = (0..64).collect();
    let mut found = BTreeSet::new();
    for name in info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)).split(';') {
        let (out, input) = (cl.buffer(&numbers), cl.buffer_with(CL_MEM_READ_ONLY, &numbers));
        let (fresh, table) = (cl.uninitialized::<i32>(64), cl.buffer(&numbers));
        program.kernel(name).run(Range::groups(64, 32), &[&out, &input, &fresh, &table, &Local(128), &0usize, &1]);
        assert_eq!(input.read(), numbers, "{name} changed a read-only buffer");
        for report in reports() {
            for side in [&report, &report["other"]].into_iter().filter(|side| side.is_object()) {
                let line = side["line"].as_u64().unwrap() as usize;
                assert_eq!(side["source"], BUGS.lines().nth(line - 1).unwrap().trim());
                found.insert((line, report["kind"].as_str().unwrap().to_owned()));
            }
        }
    }
    let mut wrong = Vec::new();
    for (line, text) in (1..).zip(BUGS.lines()) {
        for kind in text.split_once("; // ").map_or("", |(_, kinds)| kinds).split_whitespace() {
            let bare = kind.trim_matches(['[', ']']);
            if is_found(bare) && !found.remove(&(line, bare.to_owned())) && kind == bare {
                wrong.push(format!("line {line}: missed {kind}"));
            }
        }
    }
    wrong.extend(found.iter().map(|(line, kind)| format!("line {line}: false {kind}")));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

// One thread makes the order of groups, and so the side that finds a race, the same in each run.
#[test]
fn seeded_bugs_are_found_at_their_lines() {
    checked(&[("CLIFT_THREADS", "1")], || run_seeded_bugs(|_| true));
}

#[test]
fn seeded_bugs_are_found_with_one_lane() {
    checked(&[("CLIFT_THREADS", "1"), ("CLIFT_LANES", "1")], || run_seeded_bugs(|_| true));
}

#[test]
fn bounds_alone_finds_only_its_kinds() {
    checked(&[("CLIFT_CHECK", "bounds")], || {
        run_seeded_bugs(|kind| ["out-of-bounds", "misaligned", "read-only"].contains(&kind));
    });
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
