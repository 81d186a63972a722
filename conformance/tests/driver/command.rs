//! The `clift` command.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clift_conformance::{Outcome, artifact};

pub fn clift() -> Command {
    let mut command = Command::new(artifact("clift"));
    command.env_remove("OCL_ICD_VENDORS");
    command
}

pub fn outcome(command: &mut Command) -> Outcome {
    Outcome::of(command, Duration::from_secs(120)).expect("the command hangs")
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let outcome = outcome(command);
    outcome.assert_success();
    outcome.stdout
}

fn example(folder: &Path) -> PathBuf {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/squares.c");
    stdout(Command::new("clang-22").args([source, "-o", "squares", "-lOpenCL"]).current_dir(folder));
    folder.join("squares")
}

fn assert_squares(printed: &str) {
    assert!(printed.starts_with("Clift on ") && printed.ends_with(": 1 4 9 16 25 36 49 64\n"), "{printed}");
}

fn files_under(folder: &Path) -> Vec<String> {
    let listed = stdout(Command::new("find").args([".", "-type", "f"]).current_dir(folder));
    let mut files: Vec<_> = listed.lines().map(str::to_owned).collect();
    files.sort();
    files
}

#[test]
fn run_gives_a_program_clift() {
    let folder = tempfile::tempdir().unwrap();
    assert_squares(&stdout(clift().args(["run", "--"]).arg(example(folder.path()))));
}

#[test]
fn clinfo_reports_one_platform_and_no_error() {
    let report = stdout(clift().args(["run", "clinfo"]));
    assert!(report.lines().any(|line| line.starts_with("Number of platforms") && line.ends_with(" 1")), "{report}");
    assert!(report.contains("Device Extensions"), "{report}");
    assert!(!report.contains(" : error ") && !report.contains("size mismatch"), "{report}");
}

#[test]
fn run_passes_arguments_and_endings_through() {
    let printed = stdout(clift().args(["run", "printf", "%s|", "--check", "a b", "--", "-h"]));
    assert_eq!(printed, "--check|a b|--|-h|");
    assert_eq!(outcome(clift().args(["run", "sh", "-c", "exit 7"])).status.code(), Some(7));
    assert_eq!(outcome(clift().args(["run", "sh", "-c", "kill $$"])).status.signal(), Some(libc::SIGTERM));

    let missing = outcome(clift().args(["run", "--", "/no/such/program"]));
    assert_eq!(missing.status.code(), Some(127));
    assert!(missing.stderr.contains("cannot run /no/such/program"), "{missing:?}");
}

#[test]
fn an_installed_tree_works_can_move_and_leaves_nothing() {
    let (root, work) =
        (tempfile::Builder::new().prefix("with space ").tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (root, example) = (root.path(), example(work.path()));
    let places = ["--prefix", "tree", "--vendors", "vendors"];
    fs::create_dir(root.join("vendors")).unwrap();
    fs::write(root.join("vendors/other.txt"), "").unwrap();

    stdout(clift().arg("install").args(places).current_dir(root));
    // The installed command replaces itself.
    stdout(Command::new(root.join("tree/bin/clift")).arg("install").args(places).current_dir(root));
    let installed =
        ["./tree/bin/clift", "./tree/lib/clift/clift-compiler", "./tree/lib/clift/libclift.so", "./vendors/clift.icd"];
    assert_eq!(files_under(root), [&installed[..], &["./vendors/other.txt"]].concat());
    assert!(installed.iter().all(|file| root.join(file).metadata().unwrap().permissions().mode() & 0o004 != 0));
    assert_squares(&stdout(
        Command::new(&example).env("OCL_ICD_VENDORS", root.join("vendors")).env("CLIFT_CACHE", "0"),
    ));

    fs::rename(root.join("tree"), root.join("moved")).unwrap();
    assert_squares(&stdout(
        Command::new(root.join("moved/bin/clift")).arg("run").arg(&example).env("CLIFT_CACHE", "0"),
    ));
    fs::rename(root.join("moved"), root.join("tree")).unwrap();

    stdout(clift().arg("uninstall").args(places).current_dir(root));
    assert_eq!(files_under(root), ["./vendors/other.txt"]);
    assert!(!root.join("tree/lib/clift").exists());
    assert!(stdout(clift().arg("uninstall").args(places).current_dir(root)).contains("not installed"));
}

#[test]
fn a_failed_install_registers_nothing() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("tree"), "a file in the way").unwrap();
    let failed = outcome(clift().args(["install", "--prefix", "tree", "--vendors", "vendors"]).current_dir(&root));
    assert_eq!(failed.status.code(), Some(1));
    assert!(failed.stderr.contains("cannot write") && failed.stderr.contains("tree/bin/clift"), "{failed:?}");
    assert_eq!(files_under(root.path()), ["./tree"]);
}
