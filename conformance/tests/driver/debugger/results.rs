//! Code that is compiled for a debugger gives the results of any other, and `-g` alone changes nothing.

use std::fs;
use std::process::Command;

use clift_conformance::sys::CL_OUT_OF_RESOURCES;
use clift_conformance::{Child, Cl, Range, artifact};

use super::{Example, TOTAL_ENERGY};
use crate::command::outcome;

#[test]
fn random_kernels_match_c() {
    let settings = ["random", "0..16", "--settings", "CLIFT_DEBUG=1", "--patience", "100"];
    let outcome = outcome(Command::new(artifact("conformance")).args(settings));
    assert!(outcome.status.success() && outcome.stdout.contains("16 runs, 0 failures"), "{outcome:?}");
}

#[test]
fn collectives_in_helpers_give_the_same_results_whichever_item_is_chosen() {
    let source = "
        int scan(int x) { return x % 3 ? sub_group_non_uniform_reduce_add(x) : -x; }
        kernel void k(global int *out) {
            int id = get_global_id(0) * 7 + get_global_id(1) * 3 + get_sub_group_id();
            int total = work_group_scan_inclusive_add(scan(id)) + sub_group_broadcast(id, 0);
            out[get_global_linear_id()] = total + work_group_reduce_max(get_sub_group_local_id());
        }";
    let run = || {
        let cl = Cl::new();
        let out = cl.zeroed::<i32>(11 * 7);
        let kernel = cl.build(source, "-cl-std=CL3.0").kernel("k");
        kernel.run(Range::new([11, 7]).local([6, 5]).offset([2, 1]), &[&out]);
        print!("{:?}", out.read());
    };
    let normal = Child::new().run(run);
    let debugged = Child::new().env("CLIFT_DEBUG", "1").run(run);
    let chosen = Child::new().env("CLIFT_DEBUG", "1").env("CLIFT_DEBUG_ITEM", "9,3").run(run);
    for outcome in [&normal, &debugged, &chosen] {
        outcome.assert_success();
        assert_eq!(outcome.stdout, normal.stdout);
    }
}

#[test]
fn a_fault_or_a_timeout_after_a_barrier_stops_the_launch_and_the_next_one_runs() {
    let source = "kernel void k(global volatile int *p, long far) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 5) p[far] = 1;
        while (far == 1 && p[0] != 2) {}
    }";
    let fails_with = |far: i64| {
        let cl = Cl::new();
        let (kernel, out) = (cl.kernel(source), cl.zeroed::<i32>(4));
        assert_eq!(kernel.try_run(Range::groups(8, 8), &[&out, &far]), Err(CL_OUT_OF_RESOURCES));
        (cl, kernel, out)
    };
    let child = || Child::new().env("CLIFT_DEBUG", "1").env("CLIFT_DEBUG_ITEM", "0");
    let faulted = child().run(|| {
        let (_cl, kernel, out) = fails_with(1 << 50);
        kernel.run(Range::groups(8, 8), &[&out, &2i64]);
        assert_eq!(out.read(), [0, 0, 1, 0]);
    });
    let timed_out = child().env("CLIFT_KERNEL_TIMEOUT", "0.1").run(|| _ = fails_with(1));
    faulted.assert_success();
    timed_out.assert_success();
    assert!(faulted.stderr.contains(":3, it used"), "{}", faulted.stderr);
}

#[test]
fn a_fault_in_the_first_statement_names_its_line_whatever_the_file_is_called() {
    let outcome = Child::new().env("CLIFT_DEBUG", "1").run(|| {
        for directive in ["#line 10", "#line 20 \"\""] {
            let source = format!("{directive}\nkernel void k(global char *p) {{\n p[get_global_id(0) + 8] = 1;\n}}");
            assert_eq!(Cl::new().kernel(source).try_run(1, &[&0usize]), Err(CL_OUT_OF_RESOURCES));
        }
    });
    outcome.assert_success();
    assert!([":11, it used", ":21, it used"].iter().all(|line| outcome.stderr.contains(line)), "{}", outcome.stderr);
}

#[test]
fn a_report_with_no_debugger_attached_stops_nothing() {
    let example = Example::new();
    let outcome = outcome(example.clift().args(["run", "--check", "./host", "mass_gap"]).env("CLIFT_DEBUG", "1"));
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(3), "mass_gap: 1 1 1 1\n"), "{outcome:?}");
}

#[test]
fn with_no_debugger_g_gives_the_same_machine_code() {
    let example = Example::new();
    let code_with = |options: &str| {
        let dump = example.folder().join("passes");
        let mut command = example.clift();
        command.args(["run", "./host", "total_energy", options]).env("CLIFT_DUMP_PASSES", &dump);
        assert_eq!(outcome(command.env("CLIFT_TIER", "cranelift")).stdout, TOTAL_ENERGY);
        fs::read(dump.with_extension("bin")).unwrap()
    };
    assert!(code_with("-g") == code_with(""));
}
