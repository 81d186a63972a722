//! A report names its process, and can fail it.

use serde_json::json;

use super::{Project, assert_ends};

#[test]
fn a_report_names_its_process_and_command_line() {
    let project = Project::new();
    let ended = project.check(&[], "mv kernels.cl 'my kernels.cl'; echo $$ >id; exec ./host 'my kernels.cl' overrun");
    assert_ends(&ended, 3, &["\n  process: ./host 'my kernels.cl' overrun\n"]);
    let process = json!({"id": project.json("id"), "command": ["./host", "my kernels.cl", "overrun"]});
    assert_eq!(project.json("out.json")[0]["process"], process);
}

#[test]
fn the_guilty_process_fails_after_its_own_exit_handlers() {
    let project = Project::new();
    let run = |kernels: &str| project.bare(&[("CLIFT_CHECK_FAIL", "exit")], &format!("./host kernels.cl {kernels}"));
    assert_ends(&run("overrun clean"), 3, &["out-of-bounds", "ends with status 3", "goodbye"]);
    assert_ends(&run("overrun no_such_kernel"), 23, &["out-of-bounds", "goodbye"]);
    let clean = run("clean");
    assert_eq!((clean.status.code(), &*clean.stderr), (Some(0), ""));
}

#[test]
fn a_process_can_abort_at_its_first_report() {
    let script = "ulimit -c 0; ./host kernels.cl overrun racy; echo status $?";
    let ended = Project::new().bare(&[("CLIFT_CHECK_FAIL", "abort")], script);
    assert_ends(&ended, 0, &["out-of-bounds", "status 134"]);
    assert!(!ended.stderr.contains("racy`"), "{ended:?}");
}

#[test]
fn under_the_command_the_guilty_process_shows_its_reports_and_heeds_the_runs_options() {
    let project = Project::new();
    let script = "export CLIFT_CHECK_FAIL=exit
        for kernel in clean overrun racy; do ./host kernels.cl $kernel 2>$kernel.log; echo \" $kernel $?\"; done";
    assert_ends(&project.check(&["--ignore", "race"], script), 3, &["clean 0", "overrun 3", "racy 0", "1 report in 3"]);
    assert!(project.read("overrun.log").contains("out-of-bounds"));
}
