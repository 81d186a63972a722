//! Which launch is captured, where it goes, and what it is replayed on.

use std::os::unix::process::ExitStatusExt;

use clift_conformance::{Cl, artifact};

use super::{Folder, expect};

const SPILL: &str = "kernel void k(global int *out, long at) { out[at] += 1; }";

fn with_spill() -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", SPILL);
    folder
}

#[test]
fn the_first_launch_with_a_report_is_saved_with_its_inputs_and_checked_again() {
    let folder = Folder::new();
    let host = || {
        let cl = Cl::new();
        let source = "kernel void accepted(global int *out) { out[9] = 1; }
            kernel void k(global int *out, int at) { out[0] += 1; out[at] = 0; }";
        let (program, out) = (cl.build(source, ""), cl.zeroed::<i32>(2));
        program.kernel("accepted").run(1, &[&out]);
        [1, 1, 2, 3].iter().for_each(|at| program.kernel("k").run(1, &[&out, at]));
    };
    let ignored = ("CLIFT_CHECK_IGNORE", "out-of-bounds:accepted");
    let settings = [("CLIFT_CAPTURE", ""), ("CLIFT_CAPTURE_REPORT", "1"), ("CLIFT_CHECK", "1"), ignored];
    folder.capture_with(&settings, host).assert_success();
    expect(&folder.clift("replay capture --print out"), 3, &["out = 3 0\n", "offset 8 of argument `out`", "the same"]);
    assert!(!folder.clift("replay capture --no-check").stderr.contains("report"));
}

#[test]
fn the_command_says_what_it_captured_and_keeps_the_users_files() {
    let folder = with_spill();
    let launch = |more: &str| folder.clift(&format!("launch k.cl --global 1 out=1,2 {more}"));
    expect(&launch("at=0 --capture other"), 4, &["no process launched a kernel `other`"]);
    expect(&launch("at=0 --capture k:2"), 4, &["a kernel `k` 2 times"]);
    expect(&launch("at=0 --check --capture-report"), 0, &["nothing was captured"]);
    assert!(!folder.path.join("clift-capture").exists());

    folder.write("clift-capture/notes", "mine");
    expect(&launch("at=0 --capture k --capture-to clift-capture"), 1, &["needs a new or empty folder"]);
    expect(&launch("at=0 --capture k --capture-to k.cl/inside"), 4, &["cannot write the capture"]);
    expect(&launch("at=2 --check --capture-report"), 3, &["captured a launch of `k` in clift-capture-2\n"]);
    assert_eq!(std::fs::read_dir(folder.path.join("clift-capture")).unwrap().count(), 1);
}

#[test]
fn a_fault_is_captured_and_repeats() {
    let folder = with_spill();
    let faulted = folder.clift("launch k.cl --global 1 out=null at=1 --capture k --capture-to capture");
    expect(&faulted, 1, &["captured a failed launch"]);
    expect(&folder.clift("replay capture"), 1, &["was stopped", "The captured launch failed: kernel `k` was stopped"]);
    folder.edit("capture/program/included/k.cl", "out[at]", "if (out) out[at]");
    expect(&folder.clift("replay capture"), 0, &["there is nothing to compare"]);
}

#[test]
fn a_launch_that_kills_its_process_is_captured() {
    let (by_name, by_report) = (Folder::new(), Folder::new());
    let host = || {
        let cl = Cl::new();
        let source =
            "kernel void k(global int *out, ulong address) { out[1] = 1; *(volatile global int *)address = 1; }";
        // SAFETY: a limit of zero only keeps a core file from being written.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        cl.kernel(source).run(1, &[&cl.zeroed::<i32>(1), &(1u64 << 46)]);
    };
    let unhandled = ("CLIFT_FAULT_HANDLER", "0");
    let deaths = [
        by_name.capture_with(&[unhandled], host),
        by_report.capture_with(&[unhandled, ("CLIFT_CHECK", "bounds"), ("CLIFT_CAPTURE_REPORT", "1")], host),
    ];
    for (folder, death) in [by_name, by_report].iter().zip(deaths) {
        assert_eq!(death.status.signal(), Some(libc::SIGSEGV), "{death:?}");
        expect(
            &folder.clift("replay capture"),
            1,
            &["invalid address 0x400000000000", "still running when its process"],
        );
    }
}

#[test]
fn the_profile_and_the_seed_come_along() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void k(global int *next, global int *order) { order[atomic_inc(next)] = get_global_id(0); }",
    );
    folder.write("mine.toml", "base = \"gpu\"");
    let line = "launch k.cl --global 16 --local 16 next=0 order=zeros:16 --as mine.toml --seed 7";
    expect(&folder.clift(&format!("{line} --capture k --capture-to capture")), 0, &[]);
    std::fs::remove_file(folder.path.join("mine.toml")).unwrap();
    folder.replay("");
    for other in ["--seed 8", "--as cpu"] {
        expect(&folder.clift(&format!("replay capture {other}")), 5, &["of 16 elements of type int differ"]);
    }
}

#[test]
fn another_driver_is_found_by_its_file_or_its_name() {
    let folder = with_spill();
    expect(&folder.clift("launch k.cl --global 1 out=1,2 at=1 --capture k --capture-to capture"), 0, &[]);
    let on = |driver: &str| {
        let mut command = super::clift();
        command.args(["replay", "capture", "--print", "out", "--driver", driver]).current_dir(&folder.path);
        super::outcome(command.env("OCL_ICD_VENDORS", artifact("libclift.so")))
    };
    expect(&on(artifact("libclift.so").to_str().unwrap()), 0, &["out = 1 3\n", "the same"]);
    expect(&on("CLIFT"), 0, &["the same"]);
    expect(&on("no-such"), 1, &["no part of a name that the loader lists:\n  Clift CPU"]);
    expect(&folder.clift("replay capture --driver clift --check"), 2, &["cannot be used with"]);
}

#[test]
fn the_debugger_stops_in_a_replay_at_a_line_and_at_the_report() {
    let folder = Folder::new();
    folder
        .write("k.cl", "kernel void k(global int *out, int by) {\n    int i = get_global_id(0);\n    out[i] = by;\n}");
    expect(
        &folder.clift("launch k.cl --global 4 out=zeros:3 by=40 --check --capture-report --capture-to capture"),
        3,
        &[],
    );
    let commands = "-x print~i+by -x delete -x continue";
    let at_line = folder.clift(&format!("replay capture --debug --batch --break k.cl:3 --item 2 {commands}"));
    expect(&at_line, 3, &["Breakpoint 1, k (", "$1 = 42\n", "the same"]);
    expect(&folder.clift("replay capture --debug --batch -x print~i"), 3, &["SIGTRAP", "$1 = 3\n"]);
    expect(&folder.clift("replay capture --break k"), 2, &["--debug"]);
}

#[test]
fn a_source_root_leads_a_debugged_replay_to_the_projects_file() {
    let (folder, source) = (Folder::new(), "kernel void k(global int *out) {\n    out[get_global_id(0)] = 7;\n}");
    folder.capture(|| {
        let cl = Cl::new();
        cl.build(source, "").kernel("k").run(4, &[&cl.zeroed::<i32>(4)]);
    });
    folder.write("own/mine.cl", format!("\n\n{source}"));
    expect(&folder.clift("replay capture --debug --batch --source-root own --break k"), 0, &["own/mine.cl:4"]);
}
