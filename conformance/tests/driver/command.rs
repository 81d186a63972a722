//! The `clift` command.

mod checked_runs;
mod loaders;
mod signals;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clift_conformance::{Cl, Outcome, artifact};
use tempfile::TempDir;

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

/// A folder that every user can read, with the program `host`, whose arguments are the steps of `host.c`.
pub fn folder_with_host() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(folder.path().join("host.c"), include_str!("command/host.c")).unwrap();
    stdout(Command::new("clang-22").args(["host.c", "-o", "host", "-lOpenCL"]).current_dir(&folder));
    folder
}

/// Puts the command, the driver and the compiler into a new folder, and gives the command.
fn copy_clift_to(folder: &Path) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    stdout(Command::new("cp").args(["clift", "libclift.so", "clift-compiler"].map(artifact)).arg(folder));
    folder.join("clift")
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
fn trace_writes_a_timeline_of_all_processes_and_sums_each_kernel() {
    let folder = tempfile::tempdir().unwrap();
    example(folder.path());
    let arguments = ["run", "--check", "--trace", "trace.json", "sh", "-c", "./squares && ./squares && exit 7"];
    let ended = outcome(clift().args(arguments).current_dir(&folder));
    assert_eq!(ended.status.code(), Some(7));
    let row = ended.stderr.lines().find(|line| line.ends_with("  square")).expect("the kernel's row");
    assert_eq!(row.split_whitespace().nth(1), Some("2"), "{ended:?}");

    let trace: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let is_work = |event: &&serde_json::Value| ["build", "emit", "copy", "kernel"].iter().any(|it| event["cat"] == *it);
    let events = &Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(is_work));
    let names: Vec<_> = events.iter().map(|event| event["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["build", "write", "emit square", "square", "read"].repeat(2));
    assert_eq!((&events[3]["args"]["global"][0], &events[4]["args"]["bytes"]), (&8.into(), &32.into()));
    assert_ne!(events[0]["pid"], events[5]["pid"]);
    let [start, length] = ["ts", "dur"].map(|key| move |index: usize| events[index][key].as_f64().unwrap());
    assert!((0..9).all(|index| length(index) > 0.0 && start(index) + length(index) <= start(index + 1)));

    let refused = outcome(clift().args(["run", "--trace", "no/such/folder", "touch", "ran"]).current_dir(&folder));
    assert!(refused.stderr.contains("cannot write no/such/folder") && !folder.path().join("ran").exists());
}

#[test]
fn reports_can_be_ignored_by_kind_and_kernel() {
    let folder = tempfile::tempdir().unwrap();
    let source = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/squares.c")).unwrap();
    fs::write(folder.path().join("spill.c"), source.replace("*= numbers[i]", "*= numbers[i + 8]")).unwrap();
    stdout(Command::new("clang-22").args(["spill.c", "-lOpenCL"]).current_dir(&folder));
    let status = |what| {
        outcome(clift().args(["run", "--check", "--ignore", what, "./a.out"]).current_dir(&folder)).status.code()
    };
    let statuses = ["out-of-bounds", "out-of-bounds:squ", "out-of-bounds:other", "race", "bounds"].map(status);
    assert_eq!(statuses, [0, 0, 3, 3, 2].map(Some));
}

#[test]
fn the_manual_page_and_completions_know_the_options() {
    let page = stdout(clift().arg("man"));
    assert!([".TH clift 1", ".SH DOCTOR", r"\-\-trace"].iter().all(|part| page.contains(part)), "{page}");
    let script = stdout(clift().args(["completions", "bash"]));
    let complete = "COMP_WORDS=(clift run --tr) COMP_CWORD=2; _clift clift --tr run; echo $COMPREPLY";
    assert_eq!(stdout(Command::new("bash").args(["-c", &format!("{script}\n{complete}")])), "--trace\n");
}

#[test]
fn the_driver_and_its_compiler_need_only_the_c_library() {
    // Before glibc 2.34, the last three are apart from the first.
    const BASIC: [&str; 7] = ["libc.", "libm.", "libgcc_s.", "ld-linux", "libpthread.", "libdl.", "librt."];
    for name in ["libclift.so", "clift-compiler", "clift"] {
        let headers = stdout(Command::new("objdump").arg("-p").arg(artifact(name)));
        let needed: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).collect();
        let is_basic = |it: &&str| BASIC.iter().any(|start| it.trim().starts_with(start));
        assert!(!needed.is_empty() && needed.iter().all(is_basic), "{name} needs {needed:?}");
    }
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
    let installed = [
        "./tree/bin/clift",
        "./tree/lib/clift/clift-compiler",
        "./tree/lib/clift/clift.icd",
        "./tree/lib/clift/libclift.so",
        "./tree/share/bash-completion/completions/clift",
        "./tree/share/fish/vendor_completions.d/clift.fish",
        "./tree/share/man/man1/clift.1",
        "./tree/share/zsh/site-functions/_clift",
        "./vendors/clift.icd",
    ];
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

#[test]
fn doctor_names_each_missing_part_and_its_cure() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    stdout(clift().args(["install", "--prefix", ".", "--vendors", "vendors"]).current_dir(root));
    let doctor = || {
        let mut command = clift();
        command.arg("doctor").env("OCL_ICD_VENDORS", root.join("vendors"));
        command
    };
    let assert_says = |command: &mut Command, cause: &str, cure: &str| {
        let outcome = outcome(command);
        assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
        assert!(outcome.stderr.contains(cause) && outcome.stderr.contains(cure), "{outcome:?}");
    };
    assert!(stdout(&mut doctor()).ends_with("built and ran\n"));

    let compiler = root.join("lib/clift/clift-compiler");
    fs::remove_file(&compiler).unwrap();
    fs::write(&compiler, "#!/bin/sh\necho damaged; exit 127").unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    assert_says(&mut doctor(), "does not build", "install Clift again");
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o644)).unwrap();
    assert_says(&mut doctor(), "may not be run", "chmod");
    fs::remove_file(&compiler).unwrap();
    assert_says(&mut doctor(), "clift-compiler is missing", "install Clift again");
    fs::remove_file(root.join("lib/clift/libclift.so")).unwrap();
    assert_says(&mut doctor(), "libclift.so: cannot open", "clift install");
    fs::remove_file(root.join("vendors/clift.icd")).unwrap();
    assert_says(&mut doctor(), "OCL_ICD_VENDORS is", "unset it");
    fs::write(root.join("libOpenCL.so.1"), "").unwrap();
    assert_says(doctor().env("LD_LIBRARY_PATH", root), "no OpenCL loader", "ocl-icd-libopencl1");
}

#[test]
fn build_gives_diagnostics_a_status_and_a_binary() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("my kernels")).unwrap();
    fs::write(root.path().join("my kernels/base.h"), "#define BASE 40").unwrap();
    let source = "#include \"base.h\"\nkernel void k(global int *p) { *p = BASE + MORE; }";
    fs::write(root.path().join("my kernels/k.cl"), source).unwrap();
    let build = |more: &[&str]| outcome(clift().args(["build", "my kernels/k.cl"]).args(more).current_dir(&root));

    let failed = build(&["-o", "k.bin"]);
    assert!(failed.status.code() == Some(1) && failed.stderr.starts_with("my kernels/k.cl:2:44: error"), "{failed:?}");
    assert!(build(&["--", "-no-such"]).stderr.contains("invalid build options: -no-such"));
    assert!(!root.path().join("k.bin").exists());
    build(&["-o", "k.bin", "--", "-DMORE=1 + 1"]).assert_success();

    let cl = Cl::new();
    let binary = fs::read(root.path().join("k.bin")).unwrap();
    let (program, out) = (cl.try_program_from_binary(&binary).unwrap(), cl.zeroed::<i32>(1));
    program.try_build("").unwrap();
    program.only_kernel().run(1, &[&out]);
    assert_eq!(out.read(), [42]);
}

#[test]
fn cache_counts_and_clears_only_its_own_files() {
    let root = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| stdout(clift().args(arguments).env("CLIFT_CACHE_DIR", "cache").current_dir(&root));
    assert!(run(&["cache"]).contains("programs: 0\n") && run(&["cache", "clear"]).contains("programs: 0\n"));
    fs::write(root.path().join("k.cl"), "kernel void k(void) {}").unwrap();
    run(&["build", "k.cl"]);
    fs::write(root.path().join("cache/notes"), "").unwrap();
    assert!(run(&["cache", "show"]).contains("programs: 1\n"));
    assert!(run(&["cache", "clear"]).contains("programs: 0\n"));
    assert_eq!(files_under(root.path()), ["./cache/notes", "./k.cl"]);
}
