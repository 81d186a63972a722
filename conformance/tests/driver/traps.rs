//! Kinds of kernel and of host code that CPU drivers have miscompiled or crashed on.

use std::ffi::c_void;
use std::sync::mpsc;
use std::time::Duration;

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Kernel, Object, Owned, Range, check, create, info};

#[test]
fn barriers_only_in_the_rounds_that_all_items_run() {
    let cl = Cl::new();
    let out = cl.zeroed::<i32>(72);
    cl.kernel(
        "kernel void k(global int *out, int together) {
            local int row[24];
            int me = get_local_id(0), value = get_global_id(0);
            for (int round = 0; round < together + me % 4; round++) {
                if (round < together) {
                    row[me] = value;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    value += row[23 - me] * 2;
                    barrier(CLK_LOCAL_MEM_FENCE);
                }
                value -= round;
            }
            out[get_global_id(0)] = value;
        }",
    )
    .run(Range::groups(72, 24), &[&out, &2]);
    let mut expected: Vec<i32> = (0..72).collect();
    for round in 0..2 {
        expected = (0..72).map(|i| expected[i] + expected[i / 24 * 24 + 23 - i % 24] * 2 - round).collect();
    }
    (0..).zip(&mut expected).for_each(|(i, value)| *value -= (2..2 + i % 4).sum::<i32>());
    assert_eq!(out.read(), expected);
}

#[test]
fn barriers_after_returns_that_split_no_group() {
    let cl = Cl::new();
    let out = cl.buffer(&[-1; 120]);
    cl.kernel(
        "kernel void k(global int *out, int wanted, int length) {
            local int odd;
            int i = get_global_id(0);
            if (i - (int)get_local_id(0) >= wanted) return;
            if (get_local_id(0) == 0) odd = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < wanted) {
                if (i >= length) return;
                if (i & 1) atomic_inc(&odd);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < wanted) out[i] = odd;
        }",
    )
    .run(Range::groups(120, 40), &[&out, &47, &47]);
    assert_eq!(out.read(), [&[20; 40][..], &[3; 7], &[-1; 73]].concat());
}

#[test]
fn a_private_pair_changes_on_both_sides_of_a_barrier() {
    let cl = Cl::new();
    let pairs: Vec<[f64; 2]> = (0..96).map(|i| [f64::from(i), f64::from(50 - 3 * i)]).collect();
    let buffer = cl.buffer(&pairs);
    cl.kernel(
        "void butterfly(double *p) { double a = p[0]; p[0] = fma(3, p[1], a); p[1] = fma(-3, p[1], a); }
        kernel void k(global double *all) {
            global double *mine = all + 2 * get_global_id(0);
            double p[2] = {mine[0], mine[1]};
            butterfly(p);
            barrier(CLK_LOCAL_MEM_FENCE);
            butterfly(p);
            mine[0] = p[0], mine[1] = p[1];
        }",
    )
    .run(Range::groups(96, 48), &[&buffer]);
    let butterfly = |[a, b]: [f64; 2]| [a + 3.0 * b, a - 3.0 * b];
    assert_eq!(buffer.read(), pairs.into_iter().map(butterfly).map(butterfly).collect::<Vec<_>>());
}

#[test]
fn small_padded_and_packed_structs_are_one_argument_each() {
    let cl = Cl::new();
    let out = cl.zeroed::<[i64; 7]>(10);
    let mut padded = [0u32; 12];
    (padded[0], padded[6], padded[8]) = (0xfb, 9f32.to_bits(), 0xfed4);
    let packed: [u8; 7] = [200, 0x78, 0x56, 0x34, 0x12, 0x34, 0xf2];
    cl.kernel(
        "typedef struct { long a, b; } Small;
        typedef struct { char a; float3 b; short c; } Padded;
        typedef struct __attribute__((packed)) { uchar a; int b; ushort c; } Packed;
        kernel void k(Small small, Padded padded, Packed packed, global long *out) {
            small.a += get_global_id(0);
            long seen[] = {small.a, small.b, padded.a, padded.b.z, padded.c, packed.b, packed.c};
            for (int j = 0; j < 7; j++) out[get_global_id(0) * 7 + j] = seen[j];
        }",
    )
    .run(Range::groups(10, 5), &[&[1i64 << 40, -2], &padded, &packed, &out]);
    let expected: Vec<_> = (0..10).map(|i| [(1 << 40) + i, -2, -5, 9, -300, 0x1234_5678, 0xf234]).collect();
    assert_eq!(out.read(), expected);
}

#[test]
fn initializers_nest_imply_zeros_and_point_at_each_other() {
    let cl = Cl::new();
    let out = cl.zeroed::<[i32; 4]>(6);
    cl.kernel(
        r#"typedef struct { char tag; int cells[3]; } Row;
        constant Row rows[] = {{7, {1, 2, 3}}, {-7, {4}}};
        constant char word[] = "table";
        constant char *constant words[] = {word, word + 2};
        kernel void k(global int4 *out) {
            int i = get_global_id(0), row = i / 3, cell = i % 3;
            Row mine = {1, {10, 20}}, copy = rows[row];
            mine.cells[row] += i;
            out[i] = (int4)(rows[row].cells[cell], copy.tag + copy.cells[2 - cell], mine.cells[cell], words[row][cell]);
        }"#,
    )
    .run(6, &[&out]);
    let expected =
        [[1, 10, 10, 116], [2, 9, 20, 97], [3, 8, 0, 98], [4, -7, 10, 98], [0, -7, 24, 108], [0, -3, 0, 101]];
    assert_eq!(out.read(), expected);
}

#[test]
fn printf_formats_odd_vectors_and_follows_c() {
    let outcome = Child::new().run(|| {
        let cl = Cl::new();
        cl.kernel(
            r#"kernel void k(int two) {
                printf("%v3hhd %#v2hx %.1v3hlf %v3ld %d\n", (char3)(-two, 0, 127), (ushort2)(two, 65535),
                       (float3)(two, 0.5f, -4), (long3)(two, -1, 1L << 33), two);
                printf("<%-4s><%4.1s><%+04d><%c><%lu><%.2e><%%>\n", "a", "bc", two, 'a' + two, ULONG_MAX, two * 625.5f);
            }"#,
        )
        .run(1, &[&2]);
        cl.finish();
    });
    outcome.assert_success();
    let expected = [
        "-2,0,127 0x2,0xffff 2.0,0.5,-4.0 2,-1,8589934592 2",
        "<a   ><   b><+002><c><18446744073709551615><1.25e+03><%>",
    ];
    assert_eq!(outcome.stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn undefined_quotients_spare_the_process_and_the_other_items() {
    let cl = Cl::new();
    for (name, least) in [("int", i32::MIN.into()), ("long", i64::MIN)] {
        let pairs: Vec<[i64; 2]> =
            (0..40).map(|i| if i == 9 { [least, -1] } else { [i * 41 - 700, i % 5 - 2] }).collect();
        let buffer = cl.buffer(&pairs);
        let source = "kernel void k(global long2 *p) { T a = p[ID].x, b = p[ID].y; p[ID] = (long2)(a / b, a % b); }";
        cl.build(source, &format!("-DT={name} -DID=get_global_id(0)")).only_kernel().run(40, &[&buffer]);
        for ([a, b], result) in pairs.into_iter().zip(buffer.read()).filter(|([a, b], _)| *b != 0 && *a != least) {
            assert_eq!(result, [a / b, a % b], "{name} {a} by {b}");
        }
    }
}

#[test]
fn shift_counts_wrap_at_the_width_after_promotion() {
    let cl = Cl::new();
    let (x, counts) = (-0x1b2d_i16, (-8..56).collect::<Vec<i16>>());
    let (vectors, scalars) = (cl.zeroed::<i16>(3 * 64), cl.zeroed::<i32>(8));
    cl.kernel(
        "kernel void k(short x, global const short8 *counts, global short8 *vectors, global int *scalars) {
            int i = get_global_id(0);
            vectors[i] = (short8)x << counts[i];
            vectors[i + 8] = (short8)x >> counts[i];
            vectors[i + 16] = rotate((short8)x, counts[i]);
            scalars[i] = x >> counts[i].s1;
        }",
    )
    .run(8, &[&x, &cl.buffer(&counts), &vectors, &scalars]);
    let shifts = [i16::wrapping_shl, i16::wrapping_shr, i16::rotate_left];
    let expected: Vec<_> =
        shifts.iter().flat_map(|shift| counts.iter().map(move |&count| shift(x, count as u32))).collect();
    assert_eq!(vectors.read(), expected);
    let expected: Vec<_> = counts.chunks(8).map(|counts| i32::from(x).wrapping_shr(counts[1] as u32)).collect();
    assert_eq!(scalars.read(), expected);
}

#[test]
fn a_large_private_array_survives_a_barrier_in_the_largest_group() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void k(global uint *out, uint step) {
            uint mine[4096], sum = 0;
            for (uint j = 0; j < 4096; j++) mine[j * step % 4096] = get_global_id(0) + j;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint j = 0; j < 4096; j++) sum += mine[j] * j;
            out[get_global_id(0)] = sum;
        }",
    );
    let group = info!(usize, clGetKernelWorkGroupInfo(kernel.raw(), cl.device(), CL_KERNEL_WORK_GROUP_SIZE));
    let out = cl.zeroed::<u32>(2 * group);
    kernel.run(Range::groups(2 * group, group), &[&out, &7]);
    let (slots, weighted) =
        (0..4096u64).fold((0, 0), |(slots, weighted), j| (slots + j * 7 % 4096, weighted + j * 7 % 4096 * j));
    assert_eq!(out.read(), (0..2 * group as u64).map(|i| (i * slots + weighted) as u32).collect::<Vec<_>>());
}

fn first_number(cl: &Cl, kernel: &Kernel) -> i32 {
    let out = cl.zeroed::<i32>(1);
    kernel.run(1, &[&out]);
    out.read()[0]
}

#[test]
fn a_quoted_include_path_may_look_like_options() {
    let (cl, folder) = (Cl::new(), tempfile::Builder::new().prefix("Old Kernels -w ").tempdir().unwrap());
    std::fs::write(folder.path().join("base.h"), "#define BASE 30").unwrap();
    let options = format!("  -I \"{}\"  -D MORE=(3*4) -DFLAG", folder.path().display());
    let program = cl.build("#include \"base.h\"\nkernel void k(global int *p) { *p = BASE + MORE + FLAG; }", &options);
    assert_eq!(first_number(&cl, &program.only_kernel()), 43);
}

#[test]
fn kernels_stay_apart_in_a_binary_whatever_their_names() {
    let names = ["init", "fini", "start", "read", "read_back", "write", "open", "time", "index", "signal", "memcpy"];
    let kernels = (0..).zip(names).map(|(n, name)| format!("kernel void {name}(global int *p) {{ *p = {n}; }}\n"));
    let cl = Cl::new();
    let built = cl.build(kernels.collect::<String>(), "");
    let loaded = cl.try_program_from_binary(&built.binary()).unwrap();
    loaded.try_build("").unwrap();
    for (number, name) in (0..).zip(names) {
        assert_eq!([&built, &loaded].map(|program| first_number(&cl, &program.kernel(name))), [number; 2], "{name}");
    }
}

#[test]
fn the_driver_divides_prime_sizes_with_offsets_evenly() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void k(global int *visits) {
            size_t at = 0;
            bool coherent = true;
            for (uint d = 0; d < get_work_dim(); d++) {
                size_t id = get_global_id(d) - get_global_offset(d);
                coherent &= id == get_group_id(d) * get_local_size(d) + get_local_id(d);
                coherent &= get_global_size(d) == get_num_groups(d) * get_local_size(d);
                at = at * get_global_size(d) + id;
            }
            atomic_add(visits + at, coherent ? 1 : 100);
        }",
    );
    for (global, offset) in [(&[10_007][..], &[5][..]), (&[131, 59], &[0, 3]), (&[11, 1, 29], &[4, 2, 1])] {
        let count = global.iter().product();
        let visits = cl.zeroed::<i32>(count);
        kernel.run(Range::new(global).offset(offset), &[&visits]);
        assert_eq!(visits.read(), vec![1; count], "{global:?}");
    }
}

#[test]
fn a_callback_hears_how_a_user_event_ended() {
    extern "C" fn hear(_: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: this is the box below, and the callback runs once.
        unsafe { Box::from_raw(sender.cast::<mpsc::Sender<cl_int>>()) }.send(status).unwrap();
    }
    let cl = Cl::new();
    for status in [CL_COMPLETE, -5] {
        let (sender, heard) = mpsc::channel::<cl_int>();
        // SAFETY: the callback takes the box.
        unsafe {
            let event = Owned::new(Object::Event, create(|status| clCreateUserEvent(cl.context(), status)));
            check(clSetEventCallback(event.raw(), CL_COMPLETE, Some(hear), Box::into_raw(Box::new(sender)).cast()));
            check(clSetUserEventStatus(event.raw(), status));
        }
        assert_eq!(heard.recv_timeout(Duration::from_secs(60)), Ok(status));
    }
}
