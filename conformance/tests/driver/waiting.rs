//! Work-items that wait for each other finish, whichever way the awaited value takes to the loop's test.

use clift_conformance::{Cl, Range};

use crate::back_ends::under_both_back_ends;

/// Helpers that are too large to be inlined.
const HELPERS: &str = "
    #define TEN(x) x x x x x x x x x x
    #define BALLAST(p) if (get_global_size(0) == 1) { TEN(TEN(TEN(*p = *p * *p + 1;))) }
    #define HELPER __attribute__((noinline))
    HELPER void poll(volatile local int *flag, int *seen) { BALLAST(seen) *seen = atomic_or(flag, 0); }
    HELPER void note(volatile local int *flag, int *seen) { BALLAST(seen) if (atomic_or(flag, 0)) *seen = 1; }
    HELPER void keep(int value, int *seen) { BALLAST(seen) *seen = value; }
    HELPER int look(int *seen) { BALLAST(seen) return *seen; }
    HELPER void attempt(volatile global int *lock, int *got) { BALLAST(got) *got = !atomic_xchg(lock, 1); }";

/// The work-items for which `waiters` holds run `wait`, and the group's last work-item sets the flag.
fn check_wait(cl: &Cl, waiters: &str, wait: &str) {
    let source = format!(
        "{HELPERS}
        kernel void k(global int *out, global int *spare, int one) {{
            local int flag, copy, copies[64];
            int me = get_local_id(0);
            if (me == 0) flag = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            if ({waiters}) {{ {wait} }} else if (me == 63) atomic_xchg(&flag, 7);
            out[me] = {waiters} ? atomic_or(&flag, 0) : 7;
        }}"
    );
    let out = cl.zeroed::<i32>(64);
    cl.build(source, "-cl-std=CL3.0").only_kernel().run(Range::groups(64, 64), &[&out, &cl.zeroed::<i32>(64), &1]);
    assert_eq!(out.read(), [7; 64], "{wait}");
}

under_both_back_ends! {
    fn the_awaited_value_may_pass_through_memory() {
        let cl = Cl::new();
        for wait in [
            "volatile int seen; do seen = atomic_or(&flag, 0); while (!seen);",
            "int seen[4] = {0}; do seen[one] = atomic_or(&flag, 0); while (!seen[2 - one]);",
            "do copies[me * one] = atomic_or(&flag, 0); while (!copies[me / one]);",
            "do spare[me * one] = atomic_or(&flag, 0); while (!spare[me / one]);",
            "volatile int limit = 1; for (long i = 0; i < limit; i++) if (!atomic_or(&flag, 0)) limit++;",
        ] {
            check_wait(&cl, "me < 63", wait);
        }
    }

    fn the_awaited_value_may_pass_through_a_helper() {
        let cl = Cl::new();
        for wait in [
            "int seen; do poll(&flag, &seen); while (!seen);",
            "int seen = 0; do note(&flag, &seen); while (!seen);",
            "int seen; do keep(atomic_or(&flag, 0), &seen); while (!look(&seen));",
        ] {
            check_wait(&cl, "me < 63", wait);
        }
    }

    fn a_sub_group_may_wait_through_its_leader() {
        let wait = "do {
            if (get_sub_group_local_id() == 0) copy = atomic_or(&flag, 0);
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        } while (!copy);";
        check_wait(&Cl::new(), "get_sub_group_id() == 0", wait);
    }

    fn a_lock_may_be_taken_in_a_helper() {
        let cl = Cl::new();
        let source = format!(
            "{HELPERS}
            kernel void k(volatile global int *lock, volatile global int *count) {{
                int got;
                do attempt(lock, &got); while (!got);
                *count += 1;
                atomic_xchg(lock, 0);
            }}"
        );
        let count = cl.zeroed::<i32>(1);
        cl.kernel(source).run(Range::groups(256, 64), &[&cl.zeroed::<i32>(1), &count]);
        assert_eq!(count.read(), [256]);
    }

    fn groups_may_draw_tasks_and_wait_for_the_one_before_at_a_barrier() {
        let cl = Cl::new();
        let source = "kernel void k(volatile global int *state, global int *out, int tasks) {
            local int task, done;
            int me = get_local_id(0);
            while (true) {
                if (me == 0) task = atomic_inc(state);
                barrier(CLK_LOCAL_MEM_FENCE);
                int mine = task;
                if (mine >= tasks) return;
                do {
                    barrier(CLK_LOCAL_MEM_FENCE);
                    if (me == 0) done = state[1];
                    barrier(CLK_LOCAL_MEM_FENCE);
                } while (done != mine);
                out[(mine + 1) * 32 + me] = out[mine * 32 + me] + me;
                barrier(CLK_GLOBAL_MEM_FENCE);
                if (me == 0) atomic_inc(state + 1);
            }
        }";
        let out = cl.zeroed::<i32>(201 * 32);
        cl.kernel(source).run(Range::groups(4 * 32, 32), &[&cl.zeroed::<i32>(2), &out, &200]);
        assert_eq!(out.read(), (0..201 * 32).map(|at| at / 32 * (at % 32)).collect::<Vec<_>>());
    }
}
