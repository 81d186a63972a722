//! Checking mode's checks of the host. The hosts are C programs, since a report must lead to a line of theirs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clift_conformance::platform;
use clift_system::watchpoint::Watchpoint;
use serde_json::Value;
use tempfile::TempDir;

use crate::command::outcome;

const PROFILES: [&str; 2] = ["cpu", "gpu"];

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/host_check").join(name)
}

/// A program of this folder, compiled.
struct Host(TempDir);

impl Host {
    fn new(name: &str, option: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut compile = Command::new("clang-22");
        compile.arg(source(name)).args([option, "-w", "-o", "host", "-lOpenCL"]).current_dir(&folder);
        outcome(&mut compile).assert_success();
        Self(folder)
    }

    fn command(&self, profile: &str) -> Command {
        let mut command = Command::new(self.0.path().join("host"));
        command.env("CLIFT_PROFILE", profile);
        command
    }
}

pub fn reports(command: &mut Command, level: &str) -> Vec<Value> {
    // This chooses the driver for child processes too.
    platform();
    let log = tempfile::NamedTempFile::new().unwrap();
    outcome(command.env("CLIFT_CHECK", level).env("CLIFT_CHECK_LOG", log.path())).assert_success();
    fs::read_to_string(log).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_none(reports: &[Value]) {
    assert_eq!(Vec::from_iter(reports.iter().map(|report| &report["message"])), [""; 0]);
}

/// Compares both sides of the reports with the comments of a source. `lacks` has the needs that are not met.
#[track_caller]
pub fn assert_as_commented(reports: &[Value], path: &Path, lacks: &[&str]) {
    let text = fs::read_to_string(path).unwrap();
    let mut expected = BTreeSet::new();
    for line in text.lines() {
        let words: Vec<_> = line.split_once("; // ").map_or("", |(_, comment)| comment).split_whitespace().collect();
        if !words.is_empty() && !words.iter().any(|word| lacks.contains(word)) {
            expected.insert((line.trim(), words[0]));
        }
    }
    let mut found = BTreeSet::new();
    for report in reports {
        for (side, word) in [(report, report["kind"].as_str().unwrap()), (&report["other"], "other")] {
            if side.is_object() {
                assert_eq!(side["file"].as_str().map(Path::new), Some(path), "{report:#}");
                let line = text.lines().nth(side["line"].as_u64().unwrap() as usize - 1).unwrap().trim();
                assert_eq!(side["source"], line);
                found.insert((line, word));
            }
        }
    }
    let (missed, unexpected) =
        (Vec::from_iter(expected.difference(&found)), Vec::from_iter(found.difference(&expected)));
    assert!(missed.is_empty() && unexpected.is_empty(), "missed: {missed:#?}\nunexpected: {unexpected:#?}");
}

#[test]
fn each_mistake_is_reported_with_both_of_its_lines_and_no_cure_is() {
    let host = Host::new("mistakes.c", "-g");
    let has_watchpoints = Watchpoint::new(PROFILES.as_ptr().addr()).is_ok();
    for profile in PROFILES {
        let needs = [("watched", has_watchpoints), ("cpu", profile == "cpu")];
        let lacks = Vec::from_iter(needs.iter().filter(|(_, is_met)| !is_met).map(|(need, _)| *need));
        let all = reports(&mut host.command(profile), "1");
        // A kernel on freed SVM gets a report of its own too, if it happens to run after the free.
        let (of_host, of_kernels): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it["work_item"].is_null());
        // A device with memory of its own never gets what the host wrote to SVM with no map.
        let uninitialized = of_kernels.iter().filter(|it| it["kind"] == "uninitialized").count();
        assert_eq!(uninitialized, usize::from(profile != "cpu"), "{of_kernels:#?}");
        assert_as_commented(&of_host, &source("mistakes.c"), &lacks);
        assert_none(&reports(host.command(profile).arg("cured"), "1"));
    }
}

#[test]
fn correct_hosts_get_no_report() {
    let host = Host::new("correct.c", "-g");
    for profile in PROFILES {
        assert_none(&reports(&mut host.command(profile), "1"));
    }
}

#[test]
fn only_the_strict_level_reports_failed_calls_and_leaks() {
    let host = Host::new("suspect.c", "-g");
    let strict = reports(&mut host.command("cpu"), "strict");
    assert_as_commented(&strict, &source("suspect.c"), &[]);
    assert_eq!(Vec::from_iter(strict.iter().map(|report| report["count"].as_u64().unwrap())), [1, 3, 1]);
    assert_none(&reports(&mut host.command("cpu"), "1"));
}

#[test]
fn a_host_with_no_debug_information_is_named_by_function_and_module() {
    let strict = reports(&mut Host::new("suspect.c", "-g0").command("cpu"), "strict");
    assert_eq!(strict[0]["file"], Value::Null);
    assert!(strict[0]["message"].as_str().unwrap().contains("in `main (host+0x"), "{:#}", strict[0]);
}

#[test]
fn a_python_host_is_named_by_its_own_lines() {
    let strict = reports(Command::new("/usr/bin/python3").arg(source("from_python.py")), "strict");
    assert_eq!(strict.len(), 2, "{strict:#?}");
    for (report, call) in strict.iter().zip(["ask(ctypes.PyDLL(", "ask(ctypes.CDLL("]) {
        assert!(report["source"].as_str().unwrap().starts_with("opencl.clGetPlatformInfo("), "{report:#}");
        assert!(report["stack"][0]["source"].as_str().unwrap().starts_with(call), "{report:#}");
    }
}
