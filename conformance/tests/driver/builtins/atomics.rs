//! Atomic functions lose no update, within a batch of lanes or between threads.

use clift_conformance::{Cl, Range};

use super::scalars::ENABLE_HALF;

const ITEMS: i64 = 1000;

/// Every work-item `i` runs the statement on `p`, which points to the second of two zeros. Gives the two at the end.
fn after(cl: &Cl, ty: &str, pointee: &str, statement: &str) -> [i64; 2] {
    let source = format!(
        "{ENABLE_HALF}
        kernel void update(global {pointee} *cells) {{ global {pointee} *p = cells + 1; {ty} i = get_global_id(0); {statement}; }}
        kernel void report(global {ty} *cells, global long2 *out) {{ *out = convert_long2(vload2(0, cells)); }}"
    );
    let (program, cells, out) = (cl.build(source, "-cl-std=CL3.0"), cl.zeroed::<u64>(2), cl.zeroed(1));
    program.kernel("update").run(Range::groups(ITEMS as usize, 50), &[&cells]);
    program.kernel("report").run(1, &[&cells, &out]);
    out.read()[0]
}

#[test]
fn integer_updates_combine() {
    let cl = Cl::new();
    let sum = ITEMS * (ITEMS - 1) / 2;
    let updates = [("add", "i", sum), ("sub", "i", -sum), ("min", "5 - i", 6 - ITEMS), ("max", "i - 5", ITEMS - 6)];
    for (ty, legacy) in [("int", "atomic"), ("long", "atom")] {
        for (name, operand, result) in updates.into_iter().chain([("or", "i", 1023), ("xor", "i + 1", ITEMS)]) {
            assert_eq!(after(&cl, ty, ty, &format!("{legacy}_{name}(p, {operand})")), [0, result], "{ty} {name}");
            let statement = format!("atomic_fetch_{name}_explicit(p, {operand}, memory_order_relaxed)");
            assert_eq!(after(&cl, ty, &format!("atomic_{ty}"), &statement), [0, result], "{ty} {name}");
        }
        assert_eq!(after(&cl, ty, ty, &format!("{legacy}_add(p - 1, {legacy}_inc(p))")), [sum, ITEMS]);
        assert_eq!(after(&cl, ty, ty, &format!("{legacy}_add(p - 1, {legacy}_xchg(p, 7))")), [7 * (ITEMS - 1), 7]);
        let rises = format!("{legacy}_add(p - 1, max(i - {legacy}_max(p, i), ({ty})0))");
        assert_eq!(after(&cl, ty, ty, &rises), [ITEMS - 1, ITEMS - 1]);
    }
}

#[test]
fn floating_point_updates_combine() {
    let cl = Cl::new();
    for ty in ["half", "float", "double"] {
        let after = |statement: &str| after(&cl, ty, &format!("atomic_{ty}"), statement);
        assert_eq!(
            after(&format!("atomic_fetch_add(p, ({ty})1); atomic_fetch_sub(p - 1, ({ty})2)")),
            [-2 * ITEMS, ITEMS]
        );
        assert_eq!(after("atomic_fetch_max(p, i); atomic_fetch_min(p - 1, -i)"), [1 - ITEMS, ITEMS - 1]);
        assert_eq!(after(&format!("atomic_store(p, ({ty})3); atomic_exchange(p - 1, atomic_load(p))")), [3, 3]);
    }
}

#[test]
fn a_failed_exchange_reports_what_it_found() {
    let statement = "long seen = 0; while (!atomic_compare_exchange_weak(p, &seen, seen + 1));";
    assert_eq!(after(&Cl::new(), "long", "atomic_long", statement), [0, ITEMS]);
}

#[test]
fn spin_locks_exclude_and_do_not_hang() {
    let cl = Cl::new();
    let legacy = "while (atomic_cmpxchg(p - 1, 0, 1)); ++*(volatile global int *)p; atomic_xchg(p - 1, 0)";
    assert_eq!(after(&cl, "int", "int", legacy), [0, ITEMS]);
    let flag = "while (atomic_flag_test_and_set(p - 1)); ++*(global int *)p; atomic_flag_clear(p - 1)";
    assert_eq!(after(&cl, "int", "atomic_flag", flag), [0, ITEMS]);
}
