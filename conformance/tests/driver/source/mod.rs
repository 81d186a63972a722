//! From source to executable: the language, build options, linking, binaries, the cache and the compiler process.

pub mod binaries;
mod building;
mod cache;
mod compiler_builtins;
mod dialect;
mod installation;
mod language;
mod loops;
mod process;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Program};
use libc::prctl;

/// Writes the macro `N`.
const WRITE_N: &str = "kernel void k(global int *p) { *p = N; }";

/// What the program's kernel `k` writes to its one `int`.
fn result(cl: &Cl, program: &Program) -> i32 {
    let out = cl.zeroed::<i32>(1);
    program.kernel("k").run(1, &[&out]);
    out.read()[0]
}

fn run(source: impl AsRef<[u8]>, options: &str) -> i32 {
    let cl = Cl::new();
    result(&cl, &cl.build(source, options))
}

/// The log of a build that must fail.
#[track_caller]
fn failure(source: &str, options: &str) -> String {
    let program = Cl::new().program(source);
    assert_eq!(program.try_build(options), Err(CL_BUILD_PROGRAM_FAILURE));
    program.log()
}

#[track_caller]
fn assert_mentions(log: &str, words: &str) {
    assert!(log.contains(words), "`{words}` is not in the log:\n{log}");
}

/// Orphans now come back to this process, as they do to PID 1. So its compilers stay its descendants under an emulator too.
fn become_a_subreaper() {
    assert_eq!(call!(prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)), 0);
}

/// The compiler processes that this process has started and not yet reaped.
fn compiler_processes() -> Vec<i32> {
    let threads = std::fs::read_dir("/proc/self/task").unwrap();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(|id| id.parse().unwrap()).collect()
}
