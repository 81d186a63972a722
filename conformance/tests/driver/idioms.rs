//! Loops that the compiler treats specially give the right values, also where they only look like such a loop.

use clift_conformance::{Cl, Range};

use crate::back_ends::under_both_back_ends;

const ITEMS: usize = 128;

/// Runs a body in two groups. `a` and `b` are one buffer, which starts as each element's index, and `n` is 5.
fn outputs(cl: &Cl, body: &str) -> Vec<i32> {
    let source = format!(
        "kernel void k(global int *restrict out, global int *a, global int *b, int n) {{
            local int tile[64];
            int me = get_global_id(0), l = get_local_id(0);
            tile[l] = me;
            barrier(CLK_LOCAL_MEM_FENCE);
            {body}
        }}"
    );
    let (out, both) = (cl.zeroed::<i32>(ITEMS), cl.buffer(&(0..1024).collect::<Vec<i32>>()));
    cl.build(source, "-cl-std=CL3.0").only_kernel().run(Range::groups(ITEMS, 64), &[&out, &both, &both, &5]);
    out.read()
}

fn assert_gives(cl: &Cl, body: &str, expected: impl Fn(i32) -> i32) {
    assert_eq!(outputs(cl, body), (0..ITEMS as i32).map(expected).collect::<Vec<_>>(), "{body}");
}

under_both_back_ends! {
    fn a_sum_in_memory_sees_every_pointer_that_may_reach_it() {
        let cl = Cl::new();
        assert_gives(&cl, "for (int i = 0; i < n; i++) out[me] += tile[i];", |me| 5 * (me & 64) + 10);
        assert_gives(&cl, "for (int i = 0; i < n; i++) a[me] += b[me]; out[me] = a[me];", |me| 32 * me);
        let through = |pointer| {
            format!("int *p = {pointer}; for (int i = 0; i < n; i++) tile[l] += 1, out[me] += *p + 1;")
        };
        let either = "l & 1 ? (int *)(out + me) : (int *)(tile + l)";
        assert_gives(&cl, &through(either), |me| if me & 1 == 1 { 31 } else { 5 * me + 20 });
        assert_gives(&cl, &through("(global int *)((ulong)(out + me) * (n - 4))"), |_| 31);
        assert_gives(&cl, &through("n > 9 ? a + me : out + me"), |_| 31);
    }

    fn a_barrier_shows_what_others_wrote_through_a_restrict_pointer() {
        let body = "int sum = 0;
            for (int i = 0; i < n; i++) {
                out[me] = i + me;
                barrier(CLK_GLOBAL_MEM_FENCE);
                sum += out[me ^ 1];
                barrier(CLK_GLOBAL_MEM_FENCE);
            }
            out[me] = sum;";
        assert_gives(&Cl::new(), body, |me| 5 * (me ^ 1) + 10);
    }

    fn a_pointer_may_move_several_times_in_a_round() {
        let cl = Cl::new();
        let walk = |moves| format!("global int *p = a + me; for (int i = 0; i < n; i++) {{ {moves} }} out[me] += *p;");
        assert_gives(&cl, &walk("p += n; out[me] += *p; p += n;"), |me| 6 * me + 175);
        assert_gives(&cl, &walk("for (int j = 0; j < i; j++) out[me] += *p, p += n;"), |me| 11 * me + 275);
        assert_gives(&cl, &walk("p += n; out[me] += *p; if (*p & 1) p++;"), |me| 6 * me + 115 - 5 * (me & 1));
        assert_gives(&cl, &walk("p += n; out[me] += 1; if (*p > 100) break; p += n;"), |me| {
            (0..5).find(|i| me + 10 * i + 5 > 100).map_or(me + 55, |i| me + 11 * i + 6)
        });
    }

    fn teams_of_any_width_walk_their_rows() {
        let cl = Cl::new();
        for team in [2, 8, 64] {
            let body = format!(
                "int team = n - 5 + {team}, start = a[me / team * 3];
                for (int i = start + (me & (team - 1)); i < start + 100; i += team) out[me] += a[i];"
            );
            let start = |me| me / team * 3;
            assert_gives(&cl, &body, |me| (start(me) + me % team..start(me) + 100).step_by(team as usize).sum());
        }
    }

    fn leaders_keep_their_own_values_through_a_loop() {
        let cl = Cl::new();
        for (leads, step) in [("l % 16 == 0", 16), ("l == 0", 64)] {
            let body = format!(
                "int sum = -me, seen[8] = {{0}};
                char small = a[me];
                bool late = me > 40;
                if ({leads})
                    for (int i = l; i < l + n + late; i++) sum += tile[i] + small, seen[i & 7] += atomic_inc(b + me + 512);
                out[me] = sum + seen[n - 3];"
            );
            let of_leader = |me: i32| (me..me + 5 + i32::from(me > 40)).map(|it| it + me).sum::<i32>() + me + 514;
            assert_gives(&cl, &body, |me| if me % step == 0 { of_leader(me) - me } else { -me });
        }
    }

    fn an_update_that_is_retried_loses_nothing() {
        let cl = Cl::new();
        for update in [
            "int old; do old = atomic_add(to, 0); while (atomic_cmpxchg(to, old, old + me) != old);",
            "for (int more = me; more;) more = atomic_xchg(to, more + atomic_xchg(to, 0));",
        ] {
            for places in [1, 3] {
                let out = outputs(&cl, &format!("global int *to = out + me % {places}; if (me % 5) {{ {update} }}"));
                let total = |place| (0..ITEMS as i32).filter(|me| me % 5 != 0 && me % places == place).sum();
                assert_eq!(out[..3], [0, 1, 2].map(total) as [i32; 3], "{update}");
            }
        }
    }

    fn each_work_item_keeps_what_its_retried_update_found() {
        let body = "int old;
            do old = atomic_or(a, 0); while (atomic_cmpxchg(a, old, old + 1) != old);
            out[me] = old;";
        let mut tickets = outputs(&Cl::new(), body);
        tickets.sort();
        assert_eq!(tickets, (0..ITEMS as i32).collect::<Vec<_>>());
    }
}
