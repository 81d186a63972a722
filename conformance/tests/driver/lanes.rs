//! The vectorizer's fast paths give the results of its slow ones, under both back ends.

use std::array::from_fn;

use clift_conformance::{Cl, Local, Range};
use half::f16;

use crate::back_ends::under_both_back_ends;

fn squares(count: usize) -> Vec<i32> {
    (0..count as i32).map(|i| i * i).collect()
}

/// The `half` crate would round twice.
fn nearest_half(x: f64) -> f32 {
    let place = libm::scalbn(1.0, libm::ilogb(x).clamp(-14, 15) - 10);
    f16::from_f64((x / place).round_ties_even() * place).to_f32()
}

under_both_back_ends! {
    fn every_half_converts_and_rounds_once() {
        let cl = Cl::new();
        let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global float *out) {
                int i = get_global_id(0);
                half x = as_half((ushort)i), y = as_half((ushort)(i * 40503)), tiny = as_half((ushort)(i << 14 | 1));
                float2 fused = convert_float2(fma((half2)x, (half2)(1.5h, x), (half2)(tiny, y)));
                vstore4((float4)(x, (half)(x * 0.75f), fused), i, out);
            }";
        let out = cl.zeroed::<f32>(4 << 16);
        cl.kernel(source).run(1 << 16, &[&out]);
        for (bits, found) in (0..=u16::MAX).zip(out.read().chunks(4)) {
            let [x, y, tiny] = [bits, bits.wrapping_mul(40503), bits << 14 | 1].map(|it| f16::from_bits(it).to_f64());
            let wanted = [x, x * 0.75, x * 1.5 + tiny, x * x + y].map(nearest_half);
            assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "{x}");
        }
    }

    fn a_long_row_of_conditions_stops_at_the_first_false_one() {
        let cl = Cl::new();
        let row: String = (0..300).map(|step| format!("(x += in[{step}]) != i && ")).collect();
        let source = format!(
            "kernel void k(global uint *out, global const uint *in) {{
                uint i = get_global_id(0), x = 0;
                out[i] = {row} i % 4 ? x + 1000 : x;
            }}"
        );
        let out = cl.zeroed::<u32>(1024);
        cl.kernel(source).run(1024, &[&out, &cl.buffer(&[2u32; 300])]);
        let model = |i: u32| match i {
            2..=600 if i.is_multiple_of(2) => i,
            _ if i.is_multiple_of(4) => 600,
            _ => 1600,
        };
        assert_eq!(out.read(), (0..1024).map(model).collect::<Vec<_>>());
    }

    fn a_private_array_may_have_very_many_accesses() {
        let cl = Cl::new();
        let steps: String =
            (0..300).map(|step| format!("own[(i + {step}) % 8] = x; x += own[x % 8] + {step};\n")).collect();
        let source = format!(
            "kernel void k(global uint *out) {{
                uint i = get_global_id(0), x = i, own[8] = {{0}};
                {steps} out[i] = x;
            }}"
        );
        let out = cl.zeroed::<u32>(100);
        cl.kernel(source).run(100, &[&out]);
        let model = |i: u32| {
            let mut own = [0; 8];
            (0..300).fold(i, |x, step| {
                own[(i + step) as usize % 8] = x;
                x.wrapping_add(own[x as usize % 8]).wrapping_add(step)
            })
        };
        assert_eq!(out.read(), (0..100).map(model).collect::<Vec<_>>());
    }

    fn an_unsigned_index_may_wrap_in_a_masked_off_lane() {
        let cl = Cl::new();
        let source = "kernel void k(global int *out, global const int *in, uint back) {
            uint i = get_global_id(0);
            if (i >= back) out[i - back] = in[i - back] + 1;
        }";
        let (kernel, input) = (cl.kernel(source), cl.buffer(&squares(100)));
        for back in [0u32, 1, 5, 17] {
            let out = cl.zeroed::<i32>(100);
            kernel.run(100, &[&out, &input, &back]);
            let wanted: Vec<_> = (0..100).map(|i| if i < 100 - back as i32 { i * i + 1 } else { 0 }).collect();
            assert_eq!(out.read(), wanted);
        }
    }

    fn clamped_wrapped_and_flipped_indexes_are_right_where_they_are_not_dense() {
        let cl = Cl::new();
        let source = "kernel void k(global int *out, global const int *in, int n, int step) {
            int i = get_global_id(0);
            out[i ^ step] = in[clamp(i - 3, 0, n - 1)] + 2 * in[(i + 7) % n] + 3 * in[i / n];
        }";
        let (kernel, input, out) = (cl.kernel(source), cl.buffer(&squares(256)), cl.zeroed::<i32>(256));
        for (n, step) in [(1, 0), (50, 1), (64, 8), (255, 64)] {
            kernel.run(256, &[&out, &input, &n, &step]);
            let of = |i: i32| (i - 3).clamp(0, n - 1).pow(2) + 2 * ((i + 7) % n).pow(2) + 3 * (i / n).pow(2);
            assert_eq!(out.read(), (0..256).map(|i| of(i ^ step)).collect::<Vec<_>>());
        }
    }

    fn lanes_along_the_last_dimension_see_their_own_ids() {
        let cl = Cl::new();
        let source = "kernel void k(global int *out, int rows, int columns) {
            int z = get_global_id(0) - 1, y = get_global_id(1) - 2, x = get_global_id(2) - 3;
            out[(z * rows + y) * columns + x] = get_local_id(0) + 10 * get_group_id(2) + 100 * get_local_linear_id()
                + 10000 * get_num_groups(0) + 100000 * get_local_size(2);
        }";
        let (kernel, out) = (cl.build(source, "-cl-std=CL3.0").only_kernel(), cl.zeroed::<i32>(4 * 3 * 21));
        kernel.run(Range::new([4, 3, 21]).local([2, 3, 8]).offset([1, 2, 3]), &[&out, &3, &21]);
        let of = |at: i32| {
            let (z, y, x) = (at / 63, at / 21 % 3, at % 21);
            z % 2 + 10 * (x / 8) + 100 * ((x % 8 * 3 + y) * 2 + z % 2) + 20_000 + 100_000 * if x < 16 { 8 } else { 5 }
        };
        assert_eq!(out.read(), (0..252).map(of).collect::<Vec<_>>());
    }

    fn ids_beyond_32_bits_compare_and_divide_as_they_are() {
        let cl = Cl::new();
        let source = "kernel void k(global ulong *out, ulong limit, ulong by) {
            size_t i = get_global_id(0);
            if (i < limit) out[i - get_global_offset(0)] = i / by + i % by + (int)i;
        }";
        let kernel = cl.kernel(source);
        for (offset, by) in [(0, 7u64), (0, 1 << 40), ((1 << 31) - 20, 7), ((1 << 32) - 20, 1 << 32)] {
            let (out, limit) = (cl.zeroed::<u64>(64), offset + 50);
            kernel.run(Range::new([64]).offset([offset as usize]), &[&out, &limit, &by]);
            let of = |i: u64| if i < limit { (i / by + i % by).wrapping_add(i as i32 as u64) } else { 0 };
            assert_eq!(out.read(), (offset..offset + 64).map(of).collect::<Vec<_>>());
        }
    }

    fn groups_of_one_share_lanes_and_keep_their_ids() {
        let cl = Cl::new();
        let source = "kernel void k(global int *out) {
            out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] =
                get_global_id(0) + 1000 * (get_local_id(0) + get_local_size(0) + get_global_id(1));
        }";
        let out = cl.zeroed::<i32>(3 * 701);
        cl.kernel(source).run(Range::new([701, 3]).local([1, 1]).offset([9, 0]), &[&out]);
        assert_eq!(out.read(), (0..3 * 701).map(|at| at % 701 + 9 + 1000 * (1 + at / 701)).collect::<Vec<_>>());
    }

    fn a_work_item_may_wait_for_a_later_one_in_its_group() {
        let cl = Cl::new();
        let source = "kernel void k(global int *order) {
            local int turn;
            int me = get_local_id(0);
            if (me == 0) turn = get_local_size(0) - 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            while (atomic_add(&turn, 0) != me) {}
            order[me] = atomic_inc(order + get_local_size(0));
            atomic_dec(&turn);
            barrier(CLK_GLOBAL_MEM_FENCE);
            order[me] += 100 * order[get_local_size(0)];
        }";
        let order = cl.zeroed::<i32>(21);
        cl.kernel(source).run(Range::groups(20, 20), &[&order]);
        assert_eq!(order.read()[..20], (0..20).rev().map(|place| place + 2000).collect::<Vec<_>>());
    }

    fn a_work_items_own_vectors_survive_loops_swizzles_barriers_and_atomics() {
        let cl = Cl::new();
        let source = "kernel void k(global uint16 *data, global uint *count, local uint *shared, int rounds) {
            uint16 a = data[get_global_id(0)], b = 1, c = a.sfedcba9876543210, d = (uint)get_group_id(0);
            for (int i = 0; i < rounds; i++) {
                a = rotate(a + (b ^ c), 7u) + d;
                shared[0] = a.s5;
                barrier(CLK_LOCAL_MEM_FENCE);
                d = select(d, c + shared[0], a > b);
                c ^= a;
                b += d;
                if (b.s9 & 1) atomic_inc(count);
            }
            data[get_global_id(0)] = a ^ b ^ c ^ d;
        }";
        let rows: Vec<[u32; 16]> = (0..5u32).map(|row| from_fn(|i| (row * 16 + i as u32).wrapping_mul(0x9e37_79b9))).collect();
        let (data, count) = (cl.buffer(&rows), cl.zeroed::<u32>(1));
        cl.kernel(source).run(Range::groups(5, 1), &[&data, &count, &Local(4), &9]);
        let mut odd = 0;
        let wanted = (0..).zip(rows).map(|(group, mut a)| {
            let (mut b, mut c, mut d) = ([1u32; 16], from_fn::<_, 16, _>(|i| a[15 - i]), [group; 16]);
            for _ in 0..9 {
                a = from_fn(|i| a[i].wrapping_add(b[i] ^ c[i]).rotate_left(7).wrapping_add(d[i]));
                d = from_fn(|i| if a[i] > b[i] { c[i].wrapping_add(a[5]) } else { d[i] });
                (c, b) = (from_fn(|i| c[i] ^ a[i]), from_fn(|i| b[i].wrapping_add(d[i])));
                odd += b[9] & 1;
            }
            from_fn(|i| a[i] ^ b[i] ^ c[i] ^ d[i])
        });
        assert_eq!(data.read(), wanted.collect::<Vec<[u32; 16]>>());
        assert_eq!(count.read(), [odd]);
    }

    fn vectors_keep_their_order_whether_or_not_their_components_are_treated_alike() {
        let cl = Cl::new();
        type Reference = fn([i32; 4], usize, i32) -> i32;
        let cases: [(&str, Reference); 5] = [
            ("v * v + n", |v, at, _| v[at] * v[at] + 3),
            ("v * v + (int4)(0, 1, 2, 3)", |v, at, _| v[at] * v[at] + at as i32),
            ("v * v + i", |v, at, i| v[at] * v[at] + i),
            ("v * v + v.x", |v, at, _| v[at] * v[at] + v[0]),
            ("v + v.wzyx * n", |v, at, _| v[at] + v[3 - at] * 3),
        ];
        let rows: Vec<[i32; 4]> = (0..256).map(|row| from_fn(|at| 5 * row - (at * at) as i32)).collect();
        for (expression, reference) in cases {
            let kernel = cl.kernel(format!(
                "kernel void k(global int4 *p, int n) {{ int i = get_global_id(0); int4 v = p[i]; p[i] = {expression}; }}"
            ));
            for count in [256, 203] {
                let data = cl.buffer(&rows);
                kernel.run(count as usize, &[&data, &3]);
                let after = |(i, &v)| if i < count { from_fn(|at| reference(v, at, i)) } else { v };
                assert_eq!(data.read(), (0..).zip(&rows).map(after).collect::<Vec<_>>(), "{expression}");
            }
        }
    }

    fn lanes_that_retry_an_exchange_all_get_their_turn() {
        let cl = Cl::new();
        let source = "kernel void k(volatile global uint *sums) {
            volatile global uint *sum = sums + get_global_id(0) % 3;
            uint old;
            do old = *sum; while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + 1)) != old);
        }";
        let sums = cl.zeroed::<f32>(3);
        cl.kernel(source).run(30_001, &[&sums]);
        assert_eq!(sums.read(), [10_001.0, 10_000.0, 10_000.0]);
    }

    fn a_sub_group_barrier_alone_keeps_lanes_in_step() {
        let cl = Cl::new();
        let source = "__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int *out) {
            local int shared[32];
            int me = get_local_id(0);
            shared[me] = me + 1;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out[me] = shared[31 - me];
        }";
        let out = cl.zeroed::<i32>(32);
        cl.build(source, "-cl-std=CL3.0").only_kernel().run(Range::groups(32, 32), &[&out]);
        assert_eq!(out.read(), (1..=32).rev().collect::<Vec<_>>());
    }
}

#[test]
fn a_loop_with_many_exits_keeps_few_values() {
    let cl = Cl::new();
    let steps: String = (0..2500).map(|step| format!("x = x * 3 + 1; if (i == {step} + 2500 * t) break;\n")).collect();
    let source = format!(
        "kernel void k(global uint *out, uint rounds) {{
            uint i = get_global_id(0) * 83, x = i;
            for (uint t = 0; t < rounds; t++) {{ {steps} }}
            out[get_global_id(0)] = x;
        }}"
    );
    let out = cl.zeroed::<u32>(64);
    cl.kernel(source).run(64, &[&out, &2]);
    let model = |i: u32| (0..5000.min(i + 1)).fold(i, |x, _| x.wrapping_mul(3).wrapping_add(1));
    assert_eq!(out.read(), (0..64).map(|id| model(id * 83)).collect::<Vec<_>>());
}
