//! The runner for outside suites, on a stand-in that speaks the protocol of Khronos'.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use clift_conformance::artifact;
use tempfile::TempDir;

use crate::command::outcome;

const PROGRAM: &str = r#"#!/bin/sh
[ "$1" = --list ] && exec printf '\t%s\n' good_one good_two wrong crash absent slow
echo "$*" >> calls
verdict() { echo "{\"results\": {\"$2\": \"$1\"}}" > "$CL_CONFORMANCE_RESULTS_FILENAME"; }
case "$*" in
    *good*) verdict pass ;;
    wrong) echo "2 + 2 <> 5"; verdict fail; exit 1 ;;
    crash) verdict pass; kill -9 $$ ;;
    absent) verdict skip ;;
    slow) exec sleep 30 ;;
esac
"#;

const LIST: &str = "# A comment, with a comma
Whole,part/test
CL_DEVICE_TYPE_CPU, Some/A & B,part/test -w good_t*
CL_DEVICE_TYPE_GPU, Elsewhere,part/test
Not built,part/other
";

/// A build folder with one program, `part/test`.
fn suite(script: &str, list: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let program = root.path().join("test_conformance/part/test");
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(root.path().join("test_conformance/opencl_conformance_tests_quick.csv"), list).unwrap();
    root
}

#[test]
fn a_programs_only_case_is_not_named() {
    let root =
        suite("#!/bin/sh\n[ \"$1\" = --list ] && exec printf '\\tonly\\n'\necho \"$*\" > calls", "One,part/test -w");
    outcome(Command::new(artifact("conformance")).args(["cts", ".", "--out", "out"]).current_dir(&root))
        .assert_success();
    assert_eq!(fs::read_to_string(root.path().join("test_conformance/part/calls")).unwrap(), "-w\n");
}

#[test]
fn verdicts_are_counted_apart_resumed_and_held_against_known_failures() {
    let root = suite(PROGRAM, LIST);
    let root = root.path();
    let run = |known: &str, more: &[&str]| {
        fs::write(root.join("known"), known).unwrap();
        let arguments = ["cts", ".", "--out", "out", "--timeout", "2", "--known", "known"];
        outcome(Command::new(artifact("conformance")).args(arguments).args(more).current_dir(root))
    };
    let read = |name: &str| fs::read_to_string(root.join(name)).unwrap();

    run("", &["--only", "Whole/good"]).assert_success();
    let all = run("Whole/wrong: the case is mistaken", &["--resume"]);
    assert_eq!(all.status.code(), Some(1));
    assert!(
        all.stdout.ends_with("| Total | 3 | 2 | 2 | 1 |\nnew failure: Whole/crash\nnew time-out: Whole/slow\n"),
        "{all:?}"
    );
    assert_eq!(read("test_conformance/part/calls"), "good_one\ngood_two\nwrong\ncrash\nabsent\nslow\n-w good_two\n");
    assert_eq!(read("out/Whole_wrong.log"), "2 + 2 <> 5\n");
    let xml = read("out/junit.xml");
    assert!(xml.contains(r#"tests="8" failures="2" skipped="3""#) && xml.contains(r#""Some/A &#38; B""#), "{xml}");

    let known = "Whole/wrong: mistaken\nWhole/cr*: broken\nWhole/slow: too long\n";
    run(known, &["--resume"]).assert_success();
    let stale = run(&format!("{known}Whole/good_one: fixed since"), &["--resume"]);
    assert!(!stale.status.success() && stale.stdout.ends_with("unexpected pass: Whole/good_one\n"), "{stale:?}");
    assert!(run("Whole/wrong", &["--resume"]).stderr.contains("gives no reason"));
}
