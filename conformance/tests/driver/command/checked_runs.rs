//! A checked run counts every launch of its processes, whatever they do, and passes only if it checked something.

use std::fs;
use std::process::Command;

use clift_conformance::{Outcome, artifact};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{clift, copy_clift_to, folder_with_host, outcome, stdout};

/// Stands for a runner that empties the environment, on a system where Clift is registered.
const FILTERED: &str = r#"env -i OCL_ICD_VENDORS="$DRIVER" CLIFT_CACHE_DIR="$CLIFT_CACHE_DIR""#;

fn run(folder: &TempDir, options: &[&str], script: &str) -> Outcome {
    let mut command = clift();
    command.args(["run", "--check", "--json", "out.json"]).args(options).args(["sh", "-c", script]);
    outcome(command.env("DRIVER", artifact("libclift.so")).env("CLIFT", artifact("clift")).current_dir(folder))
}

fn reports(folder: &TempDir) -> Value {
    serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_ends(outcome: Outcome, status: i32, words: &str) {
    assert!(outcome.status.code() == Some(status) && outcome.stderr.contains(words), "{outcome:?}");
}

/// False, with a note, where the tests lack a right that they need.
fn may_run(command: &[&str]) -> bool {
    let is_allowed = outcome(Command::new(command[0]).args(&command[1..])).status.success();
    if !is_allowed {
        eprintln!("skipped: this user may not run {command:?}");
    }
    is_allowed
}

#[test]
fn a_run_says_what_it_checked() {
    let folder = folder_with_host();
    let ran = run(&folder, &["--ignore", "out-of-bounds"], "./host $(yes clean | head -1000) & ./host overrun; wait");
    assert_ends(ran, 0, "clift: 0 reports in 1001 launches of 2 kernels\n");
}

#[test]
fn a_run_that_checked_nothing_fails_and_names_the_cause() {
    let folder = folder_with_host();
    assert_ends(run(&folder, &[], "true"), 4, "no process used Clift");
    assert_eq!(reports(&folder), json!([]));
    assert_ends(run(&folder, &[], "./host look-for-gpu"), 4, "no kernel was launched");
    assert_ends(run(&folder, &[], "exit 9"), 9, "nothing was checked");
    assert_ends(run(&folder, &["--allow-empty"], "true"), 0, "clift: 0 reports in 0 launches of 0 kernels\n");
}

#[test]
fn launches_are_checked_whatever_becomes_of_the_environment() {
    let folder = folder_with_host();
    for runner in [FILTERED, "CLIFT_CHECK=0", "CLIFT_CHECK_LOG=own.log", "CLIFT_CHECK_SOCKET=/dev/null"] {
        let ran = run(&folder, &[], &format!("./host clean; {runner} ./host overrun"));
        assert_ends(ran, 3, "clift: 1 report in 2 launches of 2 kernels\n");
    }
    let mut logged: Value = serde_json::from_slice(&fs::read(folder.path().join("own.log")).unwrap()).unwrap();
    logged["process"]["id"] = reports(&folder)[0]["process"]["id"].clone();
    assert_eq!(json!([logged]), reports(&folder));
}

#[test]
fn an_orphan_still_belongs_to_the_run() {
    let folder = folder_with_host();
    // The daemon starts its work once its parent has gone, and the script waits for the end of its output.
    let script = format!("mkfifo go; {{ ( (read _ <go; {FILTERED} setsid ./host overrun) & ); echo >go; }} | cat");
    assert_ends(run(&folder, &[], &script), 3, "clift: 1 report in 1 launch of 1 kernel\n");
}

#[test]
fn another_users_launches_are_checked() {
    if !may_run(&["setpriv", "--reuid=65534", "true"]) {
        return;
    }
    let folder = folder_with_host();
    let mut command = Command::new(copy_clift_to(&folder.path().join("tree")));
    let script = r#"env -i OCL_ICD_VENDORS="$OCL_ICD_VENDORS" setpriv --reuid=65534 ./host overrun"#;
    let ran = outcome(command.args(["run", "--check", "sh", "-c", script]).current_dir(&folder));
    assert_ends(ran, 3, "clift: 1 report in 1 launch of 1 kernel\n");
}

#[test]
fn a_sandbox_that_keeps_the_variables_is_checked() {
    let sandbox = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"];
    if may_run(&[&sandbox[..], &["true"]].concat()) {
        let ran = run(&folder_with_host(), &[], &format!("{} ./host overrun", sandbox.join(" ")));
        assert_ends(ran, 3, "clift: 1 report in 1 launch of 1 kernel\n");
    }
}

#[test]
fn nothing_is_lost_when_a_process_dies_forks_or_reuses_descriptors() {
    let folder = folder_with_host();
    for (steps, summary) in [
        ("clean overrun _exit", "1 report in 2 launches"),
        ("clean overrun die", "1 report in 2 launches"),
        ("die-during-launch", "1 report in 0 launches"),
        ("clean fork overrun", "1 report in 3 launches"),
        ("clean reuse-descriptors overrun", "1 report in 2 launches"),
        ("clean limit-files overrun", "1 report in 2 launches"),
    ] {
        assert_ends(run(&folder, &[], &format!("./host {steps}; true")), 3, summary);
    }
    assert_eq!(fs::read(folder.path().join("mine")).unwrap(), b"");
}

#[test]
fn a_run_needs_no_temporary_folder() {
    let folder = folder_with_host();
    let ran = outcome(clift().args(["run", "--check", "./host", "overrun"]).env("TMPDIR", "none").current_dir(&folder));
    assert_ends(ran, 3, "clift: 1 report in 1 launch of 1 kernel\n");
}

#[test]
fn a_log_that_cannot_be_written_leaves_the_report_to_standard_error() {
    let folder = folder_with_host();
    let run = |log: &str, redirection: &str| {
        let script = format!("(./host clean limit-files overrun {redirection}; echo status $?) | cat");
        let mut command = Command::new("sh");
        command.env("OCL_ICD_VENDORS", artifact("libclift.so"));
        stdout(command.args(["-c", &script]).env("CLIFT_CHECK", "1").env("CLIFT_CHECK_LOG", log).current_dir(&folder))
    };
    for log in ["log", "/dev/full"] {
        let printed = run(log, "2>&1");
        assert!(printed.contains("out-of-bounds write") && printed.ends_with("status 0\n"), "{printed}");
    }
    assert_eq!(run("log", "2>errors"), "status 0\n");
}

#[test]
fn an_inner_run_answers_for_its_reports_and_shares_its_launches() {
    let ran = run(&folder_with_host(), &[], r#""$CLIFT" run --check --ignore out-of-bounds ./host clean overrun"#);
    assert_ends(ran, 0, &"clift: 0 reports in 2 launches of 2 kernels\n".repeat(2));
}

#[test]
fn a_process_that_strays_to_another_driver_fails_the_run() {
    let folder = folder_with_host();
    let driver = "void *clGetExtensionFunctionAddress(const char *name) { return 0; }";
    fs::write(folder.path().join("other.c"), driver).unwrap();
    let arguments = ["other.c", "-shared", "-Wl,-z,nodelete", "-o", "other.so"];
    stdout(Command::new("clang-22").args(arguments).current_dir(&folder));
    let script = "./host clean; env -i OCL_ICD_VENDORS=$PWD/other.so ./host list linger";
    assert_ends(run(&folder, &[], script), 4, "`host` loaded another driver");
    assert_ends(run(&folder, &["--allow-other-drivers"], script), 0, "0 reports in 1 launch");
    assert_ends(run(&folder, &[], &format!("{FILTERED} ./host clean linger")), 0, "0 reports in 1 launch");
}

#[test]
fn a_stopped_kernel_is_a_report() {
    let folder = folder_with_host();
    assert_ends(run(&folder, &["--ignore", "race"], "./host fault"), 3, "/host.c:17, it used the invalid address");
    let [report] = &reports(&folder).as_array().unwrap().clone()[..] else { panic!("one report") };
    assert_eq!([&report["kind"], &report["line"]], [&json!("stopped"), &json!(17)]);
    assert!(report["file"].as_str().unwrap().ends_with("/host.c"), "{report}");
    assert!(report["source"].as_str().unwrap().contains("kernel void fault"), "{report}");

    assert_ends(run(&folder, &[], "CLIFT_KERNEL_TIMEOUT=0.2 ./host endless"), 3, "longer than CLIFT_KERNEL_TIMEOUT");
    assert_eq!([&reports(&folder)[0]["kind"], &reports(&folder)[0]["kernel"]], ["stopped", "endless"]);
}

/// Today's driver builds every kernel of a run with checks, so a stand-in for the driver sends these lines.
#[test]
fn a_launch_without_checks_or_a_line_cut_short_fails_the_run() {
    let folder = folder_with_host();
    let stand_in = "import os, socket
run = socket.socket(socket.AF_UNIX)
run.connect(os.environ['CLIFT_CHECK_SOCKET'])
run.recv(100)
run.sendall(open('line', 'rb').read())";
    fs::write(folder.path().join("driver.py"), stand_in).unwrap();
    let unchecked = json!({"Launches": {"kernel": "bare", "count": 2, "checked": false}});
    for (line, reason) in [
        (format!("{unchecked}\n"), "kernel `bare` had no checks in it in 2 launches"),
        (r#"{"Report": {"kind""#.into(), "reports may have been lost"),
    ] {
        fs::write(folder.path().join("line"), line).unwrap();
        assert_ends(run(&folder, &[], "./host clean; /usr/bin/python3 driver.py"), 4, reason);
    }
}
