//! Vector loads and stores, asynchronous copies, the address space of a pointer, and the clock.

use clift_conformance::{Cl, Range};
use half::f16;

#[test]
fn vector_accesses_need_only_element_alignment_and_touch_nothing_else() {
    let cl = Cl::new();
    for width in [2, 3, 4, 8, 16] {
        let copy = cl.kernel(format!(
            "kernel void k(constant short *in, global short *out) {{
                size_t i = get_global_id(0);
                vstore{width}(vload{width}(i, in + 1), 2 * i, out + 3);
            }}"
        ));
        let input: Vec<i16> = (0..=21 * width as i16).collect();
        let mut expected = vec![0; 3 + 42 * width];
        let out = cl.buffer(&expected);
        copy.run(21, &[&cl.buffer(&input), &out]);
        for (to, from) in expected[3..].chunks_mut(2 * width).zip(input[1..].chunks(width)) {
            to[..width].copy_from_slice(from);
        }
        assert_eq!(out.read(), expected);
    }
}

#[test]
fn halves_load_without_the_extension() {
    let cl = Cl::new();
    let load = cl.kernel(
        "kernel void k(global half *in, global float *out) {
            vstore8((float8)(vload_half(9, in), vload_half3(1, in), vloada_half3(1, in), 0), 0, out);
        }",
    );
    let halves: Vec<u16> = (0..10).map(|i| f16::from_f32(i as f32).to_bits()).collect();
    let out = cl.zeroed::<f32>(8);
    load.run(1, &[&cl.buffer(&halves), &out]);
    assert_eq!(out.read(), [9.0, 3.0, 4.0, 5.0, 4.0, 5.0, 6.0, 0.0]);
}

#[test]
fn asynchronous_copies_gather_and_scatter() {
    let cl = Cl::new();
    let copy = cl.kernel(
        "kernel void k(global int *in, global int *out) {
            local int tile[50];
            prefetch(in, 100);
            event_t copied = async_work_group_strided_copy(tile, in, 25, 2, 0);
            copied = async_work_group_copy(tile + 25, in + 75, 25, copied);
            wait_group_events(1, &copied);
            copied = async_work_group_strided_copy(out, tile, 50, 3, 0);
            wait_group_events(1, &copied);
        }",
    );
    let out = cl.zeroed::<i32>(150);
    copy.run(Range::new([3, 4]).local([3, 4]), &[&cl.buffer(&Vec::from_iter(0..100)), &out]);
    assert_eq!(out.read(), Vec::from_iter((0..50).step_by(2).chain(75..100).flat_map(|x| [x, 0, 0])));
}

/// Gathers every second of eight vectors, and writes them out twice: in a row, and then to every second place.
const COPY_OF_THREES: &str = "kernel void k(global T *in, global T *out) {
    local T tile[4];
    event_t copied = async_work_group_strided_copy(tile, in, 3, 2, 0);
    copied = async_work_group_copy(tile + 3, in + 6, 1, copied);
    wait_group_events(1, &copied);
    copied = async_work_group_copy(out, tile, 4, 0);
    copied = async_work_group_strided_copy(out + 4, tile, 4, 2, copied);
    wait_group_events(1, &copied);
}";

#[test]
fn asynchronous_copies_of_three_components_move_four() {
    let cl = Cl::new();
    for (ty, bytes) in [("char3", 4), ("ushort3", 8), ("float3", 16), ("long3", 32)] {
        let input: Vec<u8> = (0..8 * bytes).map(|index| (index % 100 + 1) as u8).collect();
        let gathered: Vec<_> = input.chunks(bytes).step_by(2).collect();
        let gap = vec![0; bytes];
        let wanted = [gathered.concat(), gathered.join(&gap[..]), gap].concat();
        let out = cl.zeroed::<u8>(wanted.len());
        cl.kernel(COPY_OF_THREES.replace('T', ty)).run(Range::groups(3, 3), &[&cl.buffer(&input), &out]);
        assert_eq!(out.read(), wanted, "{ty}");
    }
}

/// Takes a box of 3 by 2 by 2 elements to local memory, and puts two of its lines out again. The fence lets the second
/// copy read what the first has written.
const BOX_COPIES: &str = "kernel void k(global uchar *in, global uchar *out, uint size) {
    local uint tile[100];
    event_t copied = async_work_group_copy_3D3D(tile, 1, in, 2, size, 3, 2, 2, 5, 20, 4, 9, 0);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_copy_2D2D(out, 1, tile, 5, size, 3, 2, 9, 4, copied);
    wait_group_events(1, &copied);
}";

#[test]
fn asynchronous_copies_move_boxes_of_elements_of_any_size() {
    let cl = Cl::new();
    let copy = cl.kernel(BOX_COPIES);
    for (size, items) in [(1, 1), (3, 7), (4, 7), (8, 64), (13, 64)] {
        let input: Vec<u8> = (0..40 * size).map(|index| (index % 250 + 1) as u8).collect();
        let line = |first: usize| &input[first * size..(first + 3) * size];
        let gap = &vec![0; size][..];
        let out = cl.zeroed::<u8>(9 * size);
        copy.run(Range::groups(items, items), &[&cl.buffer(&input), &out, &(size as u32)]);
        assert_eq!(out.read(), [gap, line(7), gap, line(27), gap].concat(), "{size} bytes");
    }
}

#[test]
fn a_generic_pointer_knows_its_address_space() {
    let cl = Cl::new();
    let source = "kernel void k(global int4 *out) {
        local int shared;
        int own;
        size_t i = get_global_id(0);
        int *places[] = {(global int *)out, &shared, &own};
        int *p = places[i % 3];
        out[i] = (int4)(to_global(p) != 0, to_local(p) != 0, to_private(p) != 0, get_fence(p) == CLK_LOCAL_MEM_FENCE);
    }";
    let out = cl.zeroed::<[i32; 4]>(30);
    cl.build(source, "-cl-std=CL3.0").only_kernel().run(30, &[&out]);
    assert_eq!(out.read(), [[1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0]].repeat(10));
}

#[test]
fn the_clock_advances() {
    let cl = Cl::new();
    let source = "kernel void k(global ulong *out) { *out = clock_read_device(); out[1] = as_ulong(clock_read_hilo_sub_group()); }";
    let (clock, out) = (cl.build(source, "-cl-std=CL3.0").only_kernel(), cl.zeroed::<u64>(2));
    let readings = [(); 2].map(|()| {
        clock.run(1, &[&out]);
        out.read()
    });
    assert!(readings.concat().is_sorted() && readings[0] != readings[1], "{readings:?}");
}

#[test]
fn hints_change_no_result() {
    let cl = Cl::new();
    let numbers = cl.buffer(&[0, 5, 6]);
    let source = "kernel void k(global int *p) {
        int value = __builtin_expect(p[get_global_id(0)], 0);
        __builtin_assume(value >= 0);
        p[get_global_id(0)] = value % 4;
    }";
    cl.kernel(source).run(3, &[&numbers]);
    assert_eq!(numbers.read(), [0, 1, 2]);
}
