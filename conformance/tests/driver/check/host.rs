//! Reports' contents, and checks that depend on what the host did.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Kernel, Local, Object, Owned, Range, check, create};
use serde_json::{Value, json};

use super::{assert_one_report, checked, reports};
use crate::command::{clift, outcome};

const SPILL: &str = "kernel void spill(global int *out) {\n    out[get_global_id(0)] = 7;\n}";

#[test]
fn a_sub_buffer_has_its_own_bounds_and_the_rest_is_spared() {
    checked(&[], || {
        let cl = Cl::new();
        let whole = cl.zeroed::<i32>(128);
        cl.kernel(SPILL).run(8, &[&whole.slice(64..69)]);
        assert_eq!(whole.read(), [&[0; 64][..], &[7; 5], &[0; 59]].concat());
        assert_one_report(json!({
            "kind": "out-of-bounds", "kernel": "spill", "line": 2, "access": "write",
            "source": "out[get_global_id(0)] = 7;", "work_item": [5], "object": "out", "offset": 20, "size": 4, "count": 3,
        }));
    });
}

#[test]
fn a_report_is_printed_once_for_all_launches() {
    let outcome = Child::new().env("CLIFT_CHECK", "1").run(|| {
        let cl = Cl::new();
        let (kernel, out) = (cl.kernel(SPILL), cl.zeroed::<i32>(6));
        (0..3).for_each(|_| kernel.run(8, &[&out]));
    });
    outcome.assert_success();
    let (_, printed) = outcome.stderr.split_once("/program.cl").expect("the name of the saved text");
    let expected = [
        ":2:27: out-of-bounds write in kernel `spill`",
        "      2 | out[get_global_id(0)] = 7;",
        "  work-item (6) writes 4 bytes at offset 24 of argument `out`, which has 24 bytes",
        "  launch: global size (8), local size (8)",
        "  count in this launch: 2",
    ];
    assert_eq!(printed.lines().filter(|line| !line.starts_with("  process: ")).collect::<Vec<_>>(), expected);
}

#[test]
fn a_report_has_the_range_and_the_numbers_of_its_launch() {
    checked(&[], || {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "typedef float real;
            kernel void k(global int *p, char step, real scale, ulong count, int3 at) { p[get_global_id(0)] = 1; }",
        );
        let range = Range::new([4, 2]).local([2, 1]).offset([1, 0]);
        kernel.run(range, &[&cl.zeroed::<i32>(4), &-3i8, &0.5f32, &u64::MAX, &[1, -2, 3, 0]]);
        let arguments = [("step", "-3"), ("scale", "0.5"), ("count", "18446744073709551615"), ("at", "(1, -2, 3)")];
        let arguments = arguments.map(|(name, value)| json!({"name": name, "value": value}));
        let launch =
            json!({"global_size": [4, 2], "local_size": [2, 1], "global_offset": [1, 0], "arguments": arguments});
        assert_one_report(json!({"launch": launch}));
    });
}

#[test]
fn a_variable_that_is_never_set_holds_junk() {
    checked(&[], || {
        let cl = Cl::new();
        let out = cl.zeroed::<f32>(1);
        cl.kernel("kernel void k(global float *out) { float sum; sum += 1; *out = sum; }").run(1, &[&out]);
        assert!(out.read()[0].is_nan());
        assert_one_report(json!({"kind": "uninitialized", "object": "sum", "other": {"access": "declaration"}}));
    });
}

#[test]
fn two_groups_that_meet_in_one_place_get_the_same_report_each_time() {
    checked(&[], || {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void k(global int *p) {
                float x = 1;
                for (int i = 0; i < 20000; i++) x = x * 0.5f + 1;
                if (get_local_id(0) == 0) *p = x + get_group_id(0);
            }",
        );
        for _ in 0..100 {
            kernel.run(Range::groups(128, 64), &[&cl.zeroed::<i32>(1)]);
            assert_one_report(json!({"kind": "race", "work_item": [64], "other": {"work_item": [0]}}));
        }
    });
}

#[test]
fn groups_that_wait_for_each_other_finish_while_they_take_turns() {
    checked(&[("CLIFT_THREADS", "3")], || {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void k(global int *arrived, global int *data, global int *out) {
                int group = get_group_id(0);
                data[group] = group + 1;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                atomic_inc(arrived);
                while (atomic_add(arrived, 0) < 3);
                out[group] = data[(group + 1) % 3];
            }",
        );
        let out = cl.zeroed::<i32>(3);
        kernel.run(Range::groups(3, 1), &[&cl.zeroed::<i32>(1), &cl.uninitialized::<i32>(3), &out]);
        assert_eq!((out.read(), reports()), (vec![2, 3, 1], vec![]));
    });
}

#[test]
fn what_cannot_be_checked_is_named_once() {
    let outcome = Child::new().env("CLIFT_CHECK", "1").run(|| {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void long_one(global int *p, local int *q) {
                int hidden, *volatile pointer = &hidden;
                *pointer = q[0] = 1;
                for (int i = 0; i < 70000; i++) barrier(CLK_LOCAL_MEM_FENCE);
                *p = hidden;
            }",
        );
        (0..2).for_each(|_| kernel.run(1, &[&cl.zeroed::<i32>(1), &Local(4)]));
    });
    outcome.assert_success();
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(lines.iter().all(|line| line.starts_with("clift: kernel `long_one` was not fully checked: ")), "{lines:?}");
    assert!(
        matches!(lines[..], [first, second] if first.contains("`hidden`") && second.contains("65,535 barriers")),
        "{lines:?}"
    );
}

#[test]
fn a_race_names_both_sides_in_a_range_with_partial_groups() {
    checked(&[("CLIFT_THREADS", "1")], || {
        let cl = Cl::new();
        let source = "kernel void k(global int *a, global int *b) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x == 14 && y == 21) a[32] = 1;
            if (x == 13 && y == 24) b[1] = b[0];
        }";
        let (whole, range) = (cl.zeroed::<i32>(64), Range::new([5, 5]).local([3, 2]).offset([10, 20]));
        cl.build(source, "-cl-std=CL3.0").only_kernel().run(range, &[&whole, &whole.slice(32..34)]);
        let other = json!({
            "line": 3, "column": 43, "source": "if (x == 14 && y == 21) a[32] = 1;",
            "access": "write", "work_item": [14, 21],
        });
        assert_one_report(json!({"kind": "race", "line": 4, "work_item": [13, 24], "object": "b", "other": other}));
    });
}

#[test]
fn variables_and_headers_are_named() {
    checked(&[], || {
        let (cl, folder) = (Cl::new(), tempfile::tempdir().unwrap());
        let header = folder.path().join("last.h");
        std::fs::write(&header, "\u{feff}int last(int *p, int n) { return p[n]; }\r\n").unwrap();
        let source = "#include \"last.h\"
            kernel void k(global int *out, int n) { int digits[3] = {1, 2, 3}; *out = last(digits, n); }
            kernel void l(int n) { local short tile[5]; tile[n] = 0; }";
        let program = cl.build(source, &format!("-I {}", folder.path().display()));
        program.kernel("k").run(1, &[&cl.zeroed::<i32>(1), &3]);
        assert_one_report(
            json!({"file": header, "source": "int last(int *p, int n) { return p[n]; }", "object": "digits"}),
        );
        program.kernel("l").run(1, &[&-1]);
        assert_one_report(json!({"line": 3, "object": "tile", "offset": -2, "size": 2}));
    });
}

#[test]
fn every_way_to_write_gives_bytes_a_value() {
    checked(&[], || {
        let cl = Cl::new();
        let (buffer, zeros, queue) = (cl.uninitialized::<i32>(64), cl.zeroed::<i32>(64), cl.queue());
        let copy = cl.kernel(
            "kernel void k(global int *to, global int *from) { to[get_global_id(0)] = from[get_global_id(0)]; }",
        );
        let assert_unset_from = |first: usize| {
            copy.run(64, &[&zeros, &buffer]);
            assert_one_report(
                json!({"kind": "uninitialized", "object": "from", "work_item": [first], "count": 64 - first}),
            );
        };
        buffer.read();
        assert_unset_from(0);
        buffer.write(&[1; 8]);
        assert_unset_from(8);
        let raw = buffer.raw();
        // SAFETY: the pattern has four bytes, and the mapping is not used.
        unsafe {
            check(clEnqueueFillBuffer(queue, raw, [0].as_ptr().cast(), 4, 32, 32, 0, null(), null_mut()));
            assert_unset_from(16);
            check(clEnqueueCopyBuffer(queue, zeros.raw(), raw, 0, 64, 32, 0, null(), null_mut()));
            assert_unset_from(24);
            let mapped = create(|status| {
                clEnqueueMapBuffer(queue, raw, CL_TRUE, CL_MAP_WRITE, 96, 32, 0, null(), null_mut(), status)
            });
            check(clEnqueueUnmapMemObject(queue, raw, mapped, 0, null(), null_mut()));
        }
        assert_unset_from(32);
        let nothing = cl.uninitialized::<i32>(64);
        // SAFETY: both buffers have these bytes.
        check(unsafe { clEnqueueCopyBuffer(queue, nothing.raw(), raw, 0, 128, 32, 0, null(), null_mut()) });
        assert_unset_from(32);
        copy.run(31, &[&buffer.slice(32..64), &zeros]);
        assert_unset_from(63);
        copy.run(64, &[&buffer, &zeros]);
        copy.run(64, &[&zeros, &buffer]);
        assert_eq!(reports(), [] as [Value; 0]);
    });
}

#[test]
fn launches_do_not_race_with_earlier_ones() {
    checked(&[], || {
        let cl = Cl::new();
        let out = cl.zeroed::<i32>(64);
        let kernel = cl.kernel(
            "kernel void k(global int *p, local int *q, int by) {
                p[(get_global_id(0) + by) % 64] += q[(get_local_id(0) + by) % 16] = by;
            }",
        );
        (1..5).for_each(|by| kernel.run(Range::groups(64, 16), &[&out, &Local(64), &by]));
        assert_eq!((out.read(), reports()), (vec![10; 64], vec![]));
    });
}

#[test]
fn a_pointer_into_shared_memory_may_reach_its_whole_allocation() {
    checked(&[], || {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *middle) { middle[(int)get_global_id(0) - 5] = 1; }");
        // SAFETY: the pointer is within the allocation, which outlives the launch.
        unsafe {
            let memory = clSVMAlloc(cl.context(), CL_MEM_READ_WRITE, 40, 0);
            check(clSetKernelArgSVMPointer(kernel.raw(), 0, memory.byte_add(16)));
            kernel.run(12, &[]);
            clSVMFree(cl.context(), memory);
        }
        assert_one_report(json!({"kind": "out-of-bounds", "offset": -20, "count": 2}));
    });
}

#[test]
fn image_coordinates_are_checked_where_no_sampler_defines_them() {
    checked(&[], || {
        let cl = Cl::new();
        let mut format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        // SAFETY: there is no host pointer.
        let image =
            create(|status| unsafe { clCreateImage2D(cl.context(), 0, &mut format, 4, 3, 0, null_mut(), status) });
        let (image, out) = (Owned::new(Object::Memory, image), cl.zeroed::<f32>(20));
        let kernel = |access: &str, body: &str| -> Kernel {
            let start = "int2 at = (int2)(get_global_id(0), get_global_id(1)); out += at.y * 5 + at.x;";
            cl.kernel(format!("kernel void k({access} image2d_t picture, global float *out) {{ {start}\n{body}; }}"))
        };
        let sampled = |mode: &str, at: &str| {
            format!("const sampler_t s = CLK_ADDRESS_{mode}; *out = read_imagef(picture, s, {at}).x")
        };
        for (access, body) in [
            ("write_only", "write_imagef(picture, at, 1)".to_owned()),
            ("read_only", "*out = read_imagef(picture, at).x".to_owned()),
            ("read_only", sampled("NONE", "at")),
            ("read_only", sampled("NONE", "convert_float2(at) + 0.5f")),
        ] {
            let kernel = kernel(access, &body);
            kernel.run([4, 3], &[&image, &out]);
            kernel.run([5, 4], &[&image, &out]);
            assert_one_report(
                json!({"kind": "outside-image", "line": 2, "object": "picture", "work_item": [4, 0], "count": 8}),
            );
        }
        kernel("read_only", &sampled("CLAMP", "at")).run([5, 4], &[&image, &out]);
        assert_eq!(reports(), [] as [Value; 0]);
    });
}

#[test]
fn atomics_that_meet_in_a_fresh_cell_on_two_cores_are_no_race() {
    checked(&[], || {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void k(global int *p) {
            if (get_local_id(0) == 0) for (int i = 0; i < 200000; i++) atomic_inc(p + i);
        }",
        );
        for _ in 0..20 {
            kernel.run(Range::groups(256, 128), &[&cl.zeroed::<i32>(200_000)]);
        }
        assert_eq!(reports(), [] as [Value; 0]);
    });
}

#[test]
fn the_command_merges_its_childrens_reports_and_fails() {
    let folder = tempfile::tempdir().unwrap();
    let source = include_str!("../../../../examples/squares.c");
    for (name, source) in [("good", source.to_owned()), ("bad", source.replace("*= numbers[i]", "= numbers[i + 8]"))] {
        std::fs::write(folder.path().join("main.c"), source).unwrap();
        outcome(std::process::Command::new("clang-22").args(["main.c", "-lOpenCL", "-o", name]).current_dir(&folder))
            .assert_success();
    }
    let run = |option: &str, script: &str| {
        let ran = outcome(clift().args(["run", option, "--json", "out.json", "sh", "-c", script]).current_dir(&folder));
        let json: Value = serde_json::from_slice(&std::fs::read(folder.path().join("out.json")).unwrap()).unwrap();
        (ran.status.code().unwrap(), ran.stderr, json)
    };
    assert_eq!(run("--check", "./good"), (0, "clift: 0 reports in 1 launch of 1 kernel\n".into(), json!([])));
    let (status, printed, json) = run("--check=bounds", "./bad; mkdir elsewhere; cd elsewhere; ../bad");
    assert_eq!((status, json.as_array().unwrap().len(), &json[0]["count"]), (3, 1, &json!(16)));
    assert!(
        printed.contains("out-of-bounds read in kernel `square`")
            && printed.ends_with("count: 16\nclift: 1 report in 2 launches of 1 kernel\n"),
        "{printed}"
    );
    assert_eq!(run("--check", "./bad; exit 9").0, 9);
    // The signal goes to the command, which passes it on and still reports.
    let (status, _, json) = run("--check", "./bad; kill $PPID; exec sleep 60");
    assert_eq!((status, &json[0]["count"]), (128 + libc::SIGTERM, &json!(8)));
}
