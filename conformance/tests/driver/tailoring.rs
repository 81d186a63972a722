//! Optimized code takes for granted what it knows of a launch. Each test here goes on to break that.

use clift_conformance::{Cl, Local, Range};

use crate::back_ends::under_both_back_ends;

under_both_back_ends! {
    fn arguments_sizes_and_offsets_may_change_from_launch_to_launch() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *out, int limit, int rounds) {
            int id = get_global_id(0), sum = get_local_size(0) * 1000 + get_num_groups(0);
            for (int round = 0; round < rounds; round++) sum += clamp(id - round, 0, limit - 1);
            if (id < limit) out[id] = sum;
        }");
        // Each launch differs from the one before in one way, and the first comes back at the end.
        let launches = [
            (64, 16, 0, 64, 2), (64, 16, 0, 63, 2), (64, 16, 0, 63, 3), (64, 32, 0, 63, 3), (96, 32, 0, 63, 3),
            (96, 32, 5, 63, 3), (96, 8, 5, 63, 3), (96, 8, 5, 99, 3), (96, 8, 5, 99, 0), (64, 16, 0, 64, 2),
        ];
        for (global, local, offset, limit, rounds) in launches {
            let out = cl.zeroed::<i32>(128);
            kernel.run(Range::groups(global, local).offset([offset]), &[&out, &limit, &rounds]);
            let sum = |id: i32| (0..rounds).map(|round: i32| (id - round).clamp(0, limit - 1)).sum::<i32>();
            let sizes = (local * 1000 + global / local) as i32;
            let writes = |id: i32| (offset..offset + global).contains(&(id as usize)) && id < limit;
            let expected = (0..128).map(|id| if writes(id) { sizes + sum(id) } else { 0 });
            assert_eq!(out.read(), Vec::from_iter(expected), "{global} {local} {offset} {limit} {rounds}");
        }
    }

    fn local_arguments_may_change_their_sizes() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *out, local int *first, local int *second, int length) {
            int own = get_local_id(0);
            for (int at = own; at < length; at += 64) first[at] = at;
            second[own] = 1000 * own;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[own] = first[length - 1 - own] + second[own ^ 9];
        }");
        for length in [64, 256, 128, 64] {
            let out = cl.zeroed::<i32>(64);
            kernel.run(Range::groups(64, 64), &[&out, &Local(4 * length as usize), &Local(256), &length]);
            assert_eq!(out.read(), Vec::from_iter((0..64).map(|own| length - 1 - own + 1000 * (own ^ 9))));
        }
    }

    fn a_sum_in_memory_is_seen_through_a_buffer_that_overlaps_it() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *sums, global const int *terms, int rounds, int shift) {
            int id = get_global_id(0);
            for (int round = 0; round < rounds; round++) sums[id] += terms[id + shift];
        }");
        let result = |terms, shift: i32| {
            let whole = cl.buffer(&[1; 256]);
            let sums = whole.slice(64..128);
            kernel.run(64, &[&sums, &whole.slice(terms), &20, &shift]);
            sums.read()
        };
        assert_eq!(result(128..192, 0), [21; 64]);
        assert_eq!(result(64..128, 0), [1 << 20; 64]);
        assert_eq!(result(0..256, 64), [1 << 20; 64]);
    }

    fn rows_that_share_loads_may_be_of_any_number() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *out, global const int *numbers, int rows, int terms) {
            int column = get_global_id(0), row = get_global_id(1), sum = 0;
            if (row >= rows) return;
            for (int term = 0; term < terms; term++) sum += numbers[row + term] * numbers[term * 40 + column];
            out[row * 40 + column] = sum;
        }");
        let numbers = cl.buffer(&Vec::from_iter(0..1000));
        for (launched, rows) in [(16, 16), (16, 13), (12, 12), (7, 7)] {
            let out = cl.zeroed::<i32>(16 * 40);
            kernel.run(Range::new([40, launched]), &[&out, &numbers, &rows, &20]);
            let product = |at: i32| (0..20).map(|term| (at / 40 + term) * (term * 40 + at % 40)).sum();
            assert_eq!(out.read(), Vec::from_iter((0..16 * 40).map(|at| if at / 40 < rows { product(at) } else { 0 })));
        }
    }

    fn shuffled_stores_leave_the_elements_between_them_alone() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *out, global const int *in) {
            size_t id = get_global_id(0);
            if (id % 5 != 2) out[3 * id + 1] = in[200 - 2 * id] + in[id / 2];
        }");
        let out = cl.buffer(&[-1; 300]);
        kernel.run(100, &[&out, &cl.buffer(&Vec::from_iter(0..201))]);
        let expected = |at: i32| if at % 3 == 1 && at / 3 % 5 != 2 { 200 - 2 * (at / 3) + at / 6 } else { -1 };
        assert_eq!(out.read(), Vec::from_iter((0..300).map(expected)));
    }

    fn lanes_that_count_together_each_get_a_ticket_of_their_own() {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *counters, global int *tickets) {
            int id = get_global_id(0);
            if (id % 3 == 0) return;
            tickets[atomic_add(&counters[0], 2) / 2] += 1;
            tickets[1000 - atomic_dec(&counters[1])] += 1;
            atomic_add(&counters[2 + id % 5], 7);
        }");
        let (counters, tickets) = (cl.zeroed::<i32>(7), cl.zeroed::<i32>(2000));
        kernel.run(1500, &[&counters, &tickets]);
        assert_eq!(tickets.read(), [1; 2000]);
        assert_eq!(counters.read(), [2000, -1000, 1400, 1400, 1400, 1400, 1400]);
    }

    fn a_launch_that_streams_through_memory_reads_nothing_that_it_should_not() {
        const ITEMS: usize = 1 << 20;
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global uint *out, global const uint *in, int rows) {
            uint id = get_global_id(0), sum = in[id];
            for (int row = 0; row < rows + id % 2; row++) sum += in[(id + row * 4096) % get_global_size(0)];
            out[id] = sum;
        }");
        let out = cl.zeroed::<u32>(ITEMS);
        kernel.run(ITEMS, &[&out, &cl.buffer(&Vec::from_iter(0..ITEMS as u32)), &17]);
        let sum = |id: u32| id + (0..17 + id % 2).map(|row| (id + row * 4096) % ITEMS as u32).sum::<u32>();
        assert!(out.read().into_iter().eq((0..ITEMS as u32).map(sum)));
    }
}
