//! The plugin for pytest, under real pytest. `scripts/test-packages` tries it as the wheel installs it.

use std::env;
use std::process::Command;

use clift_conformance::{Outcome, artifact};

use super::formats::{GAP, GAP_SENTENCE, place};
use super::{Project, assert_ends, in_repository, outcome, python_folder, succeed};

fn pytest_command(project: &Project, arguments: &str) -> Command {
    let mut command = project.enter(Command::new(python_folder().join("bin/pytest")));
    let path = [artifact("clift").parent().unwrap().to_owned()];
    let path = env::join_paths(path.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    command.env("PATH", path).env("PYTHONPATH", in_repository("packaging/wheel")).env_remove("OCL_ICD_VENDORS");
    command.env("PYTEST_PLUGINS", "pytest_clift.plugin").env("PYOPENCL_NO_CACHE", "1");
    command.args(["--strict-markers", "--junit-xml=out.xml"]).args(arguments.split_whitespace());
    command
}

fn pytest(project: &Project, arguments: &str) -> Outcome {
    outcome(&mut pytest_command(project, arguments))
}

fn example() -> Project {
    let project = Project::new();
    succeed(Command::new("cp").arg("-r").arg(in_repository("examples/buggy")).arg(project.path("buggy")));
    project
}

#[track_caller]
fn assert_each_case_ends_as_named(arguments: &str) {
    let project = Project::new();
    let source = include_str!("test_cases.py");
    project.write("test_cases.py", source);
    project.write("gap", GAP);
    project.write("clift-suppressions.toml", "[[suppress]]\nkernel = 'nested'");
    let ended = pytest(&project, &format!("{arguments} --clift-check test_cases.py"));
    assert_ends(&ended, 1, &[GAP_SENTENCE, "2 reports were suppressed: 2 by markers", "clift: 2 reports in "]);

    let cases = project.read_back("out.xml");
    let cases = cases.as_array().unwrap();
    assert_eq!(cases.len(), source.matches("def test_").count() + source.matches("parametrize").count());
    for case in cases {
        let [name, outcome, text] = ["name", "outcome", "text"].map(|key| case[key].as_str().unwrap());
        let words = match name {
            "test_failure_for_a_missing_report" => "expects a report `out-of-bounds`",
            "test_failure_for_an_unknown_kind" => "`out-of-bound` is no kind",
            "test_error_for_a_wrong_marker" => "takes the keywords",
            "test_failure_for_a_kernel_left_running_on_a_released_queue" => "in kernel `slow`",
            _ if matches!(outcome, "failure" | "error") => "in kernel `overrun`",
            _ => "",
        };
        assert!(name.starts_with(&format!("test_{outcome}_")) && text.contains(words), "{name}: {outcome}\n{text}");
        assert_eq!(text.contains("AssertionError: its own"), name.ends_with("own_too"), "{name}: {text}");
    }
}

#[test]
fn exactly_the_guilty_tests_fail() {
    assert_each_case_ends_as_named("");
}

/// That profile also holds commands back until the host waits for them.
#[test]
fn exactly_the_guilty_tests_fail_under_xdist_and_a_profile() {
    assert_each_case_ends_as_named("-n 2 --clift-as gpu");
}

#[test]
fn the_examples_two_bugs_fail_their_tests_and_reach_each_format() {
    let project = example();
    let mut command = pytest_command(&project, "--clift-check --clift-sarif=out.sarif --clift-json=out.json buggy");
    let ended = outcome(command.env("GITHUB_ACTIONS", "true"));
    let annotation = "\n::error file=buggy/kernels/common.cl,line=6,";
    assert_ends(&ended, 1, &["2 failed, 2 passed", annotation, "\n::error file=buggy/kernels/sum.cl,line=9,"]);

    let results = &project.read_back("out.sarif")["runs"][0]["results"];
    assert_eq!(place(&results[0]["stacks"][0]["frames"][1]["location"]), "buggy/kernels/filters.cl:9");
    let reports = project.json("out.json");
    let tests = [0, 1].map(|index| reports[index]["tests"].to_string());
    assert_eq!(
        tests,
        [r#"["buggy/test_filters.py::test_blur_spreads_a_spike"]"#, r#"["buggy/test_sum.py::test_sum_of_a_row"]"#]
    );
}

#[test]
fn a_level_and_a_baseline_work_as_with_the_command() {
    let project = example();
    let options = "--clift-check=bounds --clift-baseline=base.json buggy/test_filters.py";
    assert_ends(&pytest(&project, options), 4, &["make it with --clift-update-baseline"]);
    assert_ends(&pytest(&project, &format!("{options} --clift-update-baseline")), 0, &["1 added", "2 passed"]);
    assert_ends(
        &pytest(&project, &format!("{options} --clift-update-baseline --collect-only")),
        0,
        &["2 tests collected"],
    );
    assert_ends(&pytest(&project, &format!("{options} buggy/test_sum.py")), 0, &["1 by the baseline", "4 passed"]);
}

#[test]
fn coverage_is_merged_over_workers_and_subprocesses_and_can_fail_the_run() {
    let project = example();
    let test = "import os, subprocess
def test_bare():
    kept = {name: os.environ[name] for name in ['OCL_ICD_VENDORS', 'CLIFT_CACHE_DIR']}
    subprocess.run(['./host', 'kernels.cl', 'clean'], env=kept, check=True)";
    project.write("buggy/test_bare.py", test);
    let ended = pytest(&project, "-n 2 --clift-cov=out.info --clift-cov-fail-under=100 buggy");
    assert_ends(&ended, 1, &["filters.cl", "which is under 100%", "5 passed, 1 error"]);
    let lcov = project.read("out.info");
    for count in ["FNDA:4,brighten\n", "FNDA:8,blur\n", "FNDA:65,sum\n", "FNDA:8,clean\n", "FNDA:0,racy\n"] {
        assert!(lcov.contains(count), "{count}{lcov}");
    }
}

#[test]
fn a_mistake_of_the_host_fails_its_test_and_one_at_exit_fails_the_process() {
    let project = Project::new();
    let tests = "import ctypes, pyopencl as cl, pytest
context = cl.create_some_context(False)
def test_failed_call():
    with pytest.raises(cl.Error):
        cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)
def test_leak():
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(cl.UserEvent(context)))";
    project.write("test_host.py", tests);
    let options = "--clift-check=strict --clift-allow-empty";
    assert_ends(&pytest(&project, &format!("{options} -k failed")), 1, &["test_host.py:5: failed call", "1 failed"]);
    assert_ends(&pytest(&project, &format!("{options} -k leak")), 3, &["test_host.py:7: event never released"]);
    assert_ends(
        &pytest(&project, &format!("{options} -k leak -n 1")),
        1,
        &["event never released", "1 passed, 1 error"],
    );
}

#[test]
fn a_run_is_red_if_it_checked_nothing_or_has_a_report_outside_its_tests() {
    let project = Project::new();
    project.write("test_none.py", "def test_nothing(): pass");
    let ended = pytest(&project, "--clift-check");
    assert_ends(&ended, 1, &["nothing was checked", "Give --clift-allow-empty", "1 passed, 1 error"]);
    assert_eq!(project.read_back("out.xml")[1]["outcome"], "error");
    assert_ends(&pytest(&project, "--clift-check --clift-allow-empty"), 0, &["1 passed"]);

    project.write("conftest.py", "import os; os.system('./host kernels.cl overrun')");
    assert_ends(&pytest(&project, "--clift-check"), 1, &["process: ./host kernels.cl overrun", "1 passed, 1 error"]);
}

#[test]
fn an_endless_kernel_gives_one_warning_and_holds_up_nothing() {
    let project = Project::new();
    let tests = "import pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
flag = cl.fsvm_empty(queue.context, 1, 'int32')
def test_start():
    flag[0] = 0
    source = 'kernel void k(volatile global int *p) { while (!*p) {} }'
    cl.Program(queue.context, source).build().k(queue, (1,), None, cl.SVM(flag))
def test_stop():
    flag[0] = 1
    queue.finish()";
    project.write("test_endless.py", tests);
    let ended = pytest(&project, "--clift-check=bounds -o clift_wait=0.1");
    assert_ends(&ended, 0, &["still running 0.1 s after the call of this test", "2 passed, 1 warning"]);
}

#[test]
fn a_process_that_has_dropped_out_of_the_run_fails_its_tests() {
    let project = Project::new();
    let tests = "import os, pyopencl
def test_dropped(monkeypatch):
    os.system('./host kernels.cl clean')
    monkeypatch.delenv('CLIFT_CHECK_SOCKET')
    pyopencl.create_some_context(False)";
    project.write("test_dropped.py", tests);
    assert_ends(&pytest(&project, "--clift-check"), 1, &["nothing is checked here", "1 failed"]);
}

#[test]
fn without_checks_a_profile_applies_and_a_test_that_expects_a_report_is_skipped() {
    let project = Project::new();
    let tests = "import pyopencl, pytest
def test_gpu(): assert [it.get_devices()[0].type & 4 for it in pyopencl.get_platforms()] == [4]
@pytest.mark.clift(expect='race')
def test_race(): assert False";
    project.write("test_device.py", tests);
    assert_ends(&pytest(&project, "--clift-as=gpu"), 0, &["1 passed, 1 skipped"]);
}
