//! The order of the work-items within a group.

use clift_conformance::{Child, Cl, Range, in_child};

use super::arithmetic::on_each_back_end;

/// The linear ids of one group's work-items that meet a condition, in the order in which they reach an atomic.
fn arrivals(size: [usize; 3], space: &str, condition: &str) -> Vec<u32> {
    let cl = Cl::new();
    let set_up = match space {
        "local" => "local uint local_count[1]; if (i == 0) *local_count = 0; barrier(CLK_LOCAL_MEM_FENCE);",
        _ => "",
    };
    let kernel = cl.kernel(format!(
        "kernel void k(global uint *ids, global uint *global_count) {{
            uint i = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
            {set_up}
            if ({condition}) ids[atomic_inc({space}_count)] = i;
        }}"
    ));
    let ids = cl.buffer(&vec![u32::MAX; size.iter().product()]);
    kernel.run(Range::new(size).local(size), &[&ids, &cl.zeroed::<u32>(1)]);
    ids.read().into_iter().take_while(|&id| id != u32::MAX).collect()
}

#[test]
fn each_work_item_runs_once_and_out_of_order() {
    on_each_back_end(|| {
        for size in [[256, 1, 1], [100, 1, 1], [7, 5, 3], [48, 3, 2]] {
            for space in ["global", "local"] {
                for (condition, step) in [("true", 1), ("i % 3 == 0", 3)] {
                    let mut ids = arrivals(size, space, condition);
                    assert!(!ids.is_sorted(), "{size:?} {space} {condition}");
                    ids.sort();
                    let wanted: Vec<_> = (0..size.iter().product::<usize>() as u32).step_by(step).collect();
                    assert_eq!(ids, wanted, "{size:?} {space} {condition}");
                }
            }
        }
    });
}

#[test]
fn the_seed_picks_the_order_at_every_width() {
    let print_orders = || {
        println!("{:?}", arrivals([256, 1, 1], "global", "i % 3 == 0"));
        println!("{:?}", arrivals([256, 1, 1], "local", "true"));
    };
    let settings = [("1", "cranelift", "1"), ("1", "cranelift", "16"), ("1", "wide", "64"), ("2", "cranelift", "16")];
    let outcomes = settings.map(|(seed, tier, lanes)| {
        let child = Child::new().env("CLIFT_PROFILE", "gpu").env("CLIFT_SEED", seed);
        child.env("CLIFT_TIER", tier).env("CLIFT_LANES", lanes).run(print_orders)
    });
    outcomes.iter().for_each(|outcome| outcome.assert_success());
    let [scalar, narrow, wide, other_seed] = outcomes.map(|outcome| outcome.stdout);
    assert_eq!(narrow, scalar);
    assert_eq!(wide, scalar);
    assert_ne!(other_seed, scalar);
}

#[test]
fn a_wait_for_an_earlier_work_item_finishes() {
    on_each_back_end(|| {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void k(global uint *ids) {
                local uint turn;
                uint i = get_local_id(0);
                if (i == 0) turn = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                for (bool done = false; !done;) {
                    if (atomic_add(&turn, 0) == i) {
                        ids[atomic_inc(&turn)] = i;
                        done = true;
                    }
                }
            }",
        );
        let ids = cl.zeroed::<u32>(200);
        kernel.run(Range::groups(200, 200), &[&ids]);
        assert_eq!(ids.read(), (0..200).collect::<Vec<_>>());
    });
}

/// The ascending order would hide the first mistake, and the descending order the second.
#[test]
fn the_default_order_exposes_common_missing_barriers() {
    let broadcast = "if (i == 0) t[0] = size; out[i] = t[0];";
    let reduction = "for (uint s = size / 2; s > 0; s /= 2) if (i < s) t[i] += t[i + s];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = t[0];";
    in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_TIER", "cranelift")], || {
        let cl = Cl::new();
        for mistake in [broadcast, reduction] {
            let kernel = cl.kernel(format!(
                "kernel void k(global uint *out) {{
                    local uint t[1024];
                    uint i = get_local_id(0), size = get_local_size(0);
                    t[i] = 1;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    {mistake}
                }}"
            ));
            for size in [64, 128, 256, 1024] {
                let out = cl.zeroed::<u32>(size);
                kernel.run(Range::groups(size, size), &[&out]);
                assert_ne!(out.read(), vec![size as u32; size], "{mistake}");
            }
        }
    });
}
