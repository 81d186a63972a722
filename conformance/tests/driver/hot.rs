//! Tiering: LLVM's code takes over from Cranelift's while a kernel runs, and a program sees no change.

use std::iter::successors;

use clift_conformance::sys::CL_OUT_OF_RESOURCES;
use clift_conformance::{Child, Cl, Local, Range, in_child};

use crate::back_ends::has_llvm_or_skip;

#[test]
fn a_fault_in_optimized_code_names_its_line() {
    if !has_llvm_or_skip() {
        return;
    }
    let outcome = Child::new().env("CLIFT_TIER", "wide").env("CLIFT_LOG", "1").run(|| {
        let cl = Cl::new();
        let source =
            "kernel void k(global int *p, long far) {\n int i = get_global_id(0);\n p[i] = 1;\n p[far + i] = 2;\n}";
        assert_eq!(cl.kernel(source).try_run(64, &[&cl.zeroed::<i32>(64), &(1i64 << 50)]), Err(CL_OUT_OF_RESOURCES));
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("kernel `k` was stopped: at <source>:4, "), "{}", outcome.stderr);
}

/// Runs a test in a child that writes the map that `perf` reads, if this CPU has an optimizing tier.
fn with_tiering(test: impl FnOnce()) {
    if has_llvm_or_skip() {
        in_child(&[("CLIFT_PERF_MAP", "1")], test);
    }
}

/// Repeats `step` until the map that `perf` reads shows so much optimized code, and for a while after. Gives the map.
fn until_optimized(times: usize, mut step: impl FnMut()) -> String {
    let map = format!("/tmp/perf-{}.map", std::process::id());
    let names = || std::fs::read_to_string(&map).unwrap();
    step();
    for round in (0..).take_while(|_| names().matches("[wide]").count() < times) {
        assert!(round < 50_000, "the kernel never got optimized code");
        step();
    }
    (0..20 * times).for_each(|_| step());
    let all = names();
    std::fs::remove_file(map).unwrap();
    all
}

#[test]
fn a_hot_kernel_changes_back_end_without_changing_a_bit() {
    with_tiering(|| {
        let cl = Cl::new();
        let source = "kernel void hot(global float *out) {
            float x = get_global_id(0);
            for (int i = 0; i < 40; i++) x = sin(x) * 3.7f + exp(-x * x) / (i + 1);
            out[get_global_id(0)] = x;
        }";
        let (kernel, out, mut first) = (cl.kernel(source), cl.zeroed::<u32>(10_007), None);
        let names = until_optimized(1, || {
            kernel.run(10_007, &[&out]);
            assert_eq!(&out.read(), first.get_or_insert_with(|| out.read()));
        });
        assert!(names.lines().next().unwrap().ends_with(" hot"));
    });
}

#[test]
fn a_large_output_is_right_however_it_lies_in_cache_lines() {
    with_tiering(|| {
        const COUNT: usize = 8 << 20;
        let cl = Cl::new();
        let source =
            "kernel void fill(global int *out, int shift) { out[get_global_id(0) + shift] = get_global_id(0); }";
        let (kernel, out) = (cl.kernel(source), cl.zeroed::<i32>(COUNT + 32));
        until_optimized(2, || kernel.run(COUNT, &[&out, &32]));
        for shift in [0, 1, 16] {
            kernel.run(COUNT, &[&out, &(shift as i32)]);
            assert!(out.read()[shift..][..COUNT] == *(0..COUNT as i32).collect::<Vec<_>>());
        }
    });
}

#[test]
fn widths_on_trial_share_a_launch_and_run_each_work_item_once() {
    with_tiering(|| {
        let cl = Cl::new();
        let source = "kernel void uneven(global uint *out) {
            uint steps = 0;
            for (ulong x = get_global_id(0) + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
            out[get_global_id(0)] += steps;
        }";
        let next = |&x: &u64| (x != 1).then_some(if x & 1 == 1 { 3 * x + 1 } else { x / 2 });
        let steps: Vec<_> = (1..=20_011).map(|x| successors(Some(x), next).count() as u32 - 1).collect();
        let (kernel, out, mut launches) = (cl.kernel(source), cl.zeroed::<u32>(steps.len()), 0);
        until_optimized(3, || {
            kernel.run(steps.len(), &[&out]);
            launches += 1;
        });
        assert_eq!(out.read(), steps.iter().map(|steps| steps * launches).collect::<Vec<_>>());
    });
}

#[test]
fn own_vectors_that_fill_no_register_get_a_trial_against_lanes() {
    with_tiering(|| {
        let cl = Cl::new();
        let source = "kernel void k(global int *out, global const int4 *in) {
            int4 sum = 0;
            for (int row = 0; row < 4; row++) sum += in[get_global_id(0) + row * get_global_size(0)];
            out[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
        }";
        const ITEMS: i32 = 1 << 16;
        let (out, input) = (cl.zeroed::<i32>(ITEMS as usize), cl.buffer(&Vec::from_iter(0..16 * ITEMS)));
        let kernel = cl.kernel(source);
        until_optimized(2, || kernel.run(ITEMS as usize, &[&out, &input]));
        assert_eq!(out.read(), Vec::from_iter((0..ITEMS).map(|i| 64 * i + 24 + 96 * ITEMS)));
    });
}

#[test]
fn a_hot_kernel_with_barriers_gets_code_for_its_whole_group_and_keeps_its_results() {
    with_tiering(|| {
        let cl = Cl::new();
        let source = "kernel void sums(global uint *out, local uint *part) {
            uint own = get_local_id(0);
            part[own] = get_global_id(0) * get_global_id(0);
            for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (own < step) part[own] += part[own + step];
            }
            if (own == 0) out[get_group_id(0)] = part[0];
        }";
        let sum =
            |group: u32| (group * 128..(group + 1) * 128).fold(0, |sum: u32, id| sum.wrapping_add(id.wrapping_mul(id)));
        let expected: Vec<_> = (0..2048).map(sum).collect();
        let (kernel, out) = (cl.kernel(source), cl.zeroed::<u32>(expected.len()));
        let names = until_optimized(2, || {
            kernel.run(Range::groups(128 * expected.len(), 128), &[&out, &Local(512)]);
            assert_eq!(out.read(), expected);
        });
        assert!(names.contains("batches as one"), "{names}");
    });
}
