//! `clift explain`.

use crate::back_ends::has_llvm_or_skip;
use crate::command::{clift, outcome};

const SOURCE: &str = "\
kernel void lookup(global float *out, global const int *index, global const float *table, global int *count) {
    int i = get_global_id(0);
    float x = table[index[i]];
    if (x < 0)
        atomic_inc(count);
    for (int round = 0; round < 50; round++) x = x * x + 0.5f * x;
    out[i] = x;
}
kernel void columns(global float *out, int n) {
    out[get_global_id(0) * n + get_global_id(1)] = 1;
}
kernel void lock(volatile global int *taken) {
    while (atomic_xchg(taken, 1)) {}
    *taken = 0;
}
";

#[test]
fn explain_gives_each_kernel_its_lanes_and_each_slow_line_its_reason() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), SOURCE).unwrap();
    let outcome = outcome(clift().args(["explain", "k.cl"]).env("CLIFT_TIER", "cranelift").current_dir(&folder));
    outcome.assert_success();
    let expected = "\
kernel `lookup`: 16 lanes along dimension 0
k.cl:3:15: remark: gathers: the lanes do not load from neighbouring addresses
k.cl:4:11: remark: diverges: each arm runs under a mask
k.cl:5:9: remark: runs lane by lane
kernel `columns`: 16 lanes along dimension 1
kernel `lock`: one lane, as a loop may wait for another work-item
k.cl:13:5: remark: diverges: the loop runs until its last lane leaves
k.cl:13:12: remark: runs lane by lane
";
    assert_eq!(outcome.stdout, expected);
}

/// The first line that `explain` gives for a kernel with this body, after its name.
fn verdict(body: &str) -> String {
    verdict_with(body, ("CLIFT_TIER", "cranelift"))
}

fn verdict_with(body: &str, (variable, value): (&str, &str)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("kernel void k(volatile global int *p, global uint16 *v, int n) {{ {body} }}");
    std::fs::write(folder.path().join("k.cl"), source).unwrap();
    let outcome = outcome(clift().args(["explain", "k.cl"]).env(variable, value).current_dir(&folder));
    outcome.assert_success();
    outcome.stdout.lines().next().unwrap().replace("kernel `k`: ", "")
}

#[test]
fn only_loops_that_can_wait_count_as_waiting() {
    let waits = |body| verdict(body).contains("may wait");
    assert!(!waits("for (int i = 0; i < n; i++) if (atomic_inc(p + i) == 0) p[n] = i;"));
    assert!(!waits("for (int i = 0; i < n; i += get_global_size(0)) if (atomic_max(p, i) < i) p[n] = i;"));
    assert!(!waits("int old; do old = *p; while (atomic_cmpxchg(p, old, old * 3) != old);"));
    assert!(!waits("int old = *p, seen; while ((seen = atomic_cmpxchg(p, old, old * 3)) != old) old = seen;"));
    assert!(!waits("int old; do old = atomic_add(p, 0); while (atomic_cmpxchg(p, old, old * 3) != old);"));
    assert!(!waits("for (int more = n; more;) more = atomic_xchg(p, more + atomic_xchg(p, 0));"));
    assert!(!waits("for (int i = 0, end = *p; i < end; i++) if (atomic_dec(p + 1) > 0) v[i] = 1;"));
    assert!(!waits("for (int i = n; v[i].x; i = v[i].y) p[atomic_inc(p)] = i;"));
    assert!(!waits(
        "local int task;
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) task = atomic_inc(p);
            barrier(CLK_LOCAL_MEM_FENCE);
            v[task * 64 + get_local_id(0)] = 1;
        } while (task < n);"
    ));

    assert!(waits("volatile int seen; do seen = *p; while (!seen);"));
    assert!(waits("for (int i = 0; i < n; i++) if (*p) break;"));
    assert!(waits("for (int i = 0; i < n; i++) if (atomic_xchg(p, 1)) i--;"));
    assert!(waits("for (int i = 0; i < n; i += *p) {}"));
    assert!(waits("for (int i = 0; i < *p; i++) {}"));
    assert!(waits("do atomic_xchg(p + 1, 0); while (atomic_xchg(p, 1));"));
    assert!(waits("do atomic_xchg(p, 1); while (atomic_xchg(p, 1));"));
    assert!(waits("do atomic_xchg(p, 0); while (!atomic_xchg(p, 0));"));
    assert!(waits("do atomic_xchg(p, 0), atomic_inc(p + n); while (atomic_xchg(p, 1));"));
    assert!(waits("int old; do old = atomic_add(p, 1); while (atomic_cmpxchg(p, old, 0) != old);"));
    assert!(waits("int old; do old = atomic_add(p + 1, 0); while (atomic_cmpxchg(p, old, 1) != old);"));
    assert!(waits("int old = n ? *p : atomic_or(p, 0); while (atomic_cmpxchg(p, old, 1) != old) {}"));
    assert!(waits("while (atomic_cmpxchg(p, n, 1) != n) {}"));
    assert!(waits("int old = *p; while (atomic_cmpxchg(p, old, 1) != old) {}"));
    assert!(waits("int old; do old = *p; while (atomic_cmpxchg(p, old, old) == old);"));
    assert!(waits("int old; do old = *p & ~1; while (atomic_cmpxchg(p, old, old | 1) != old);"));
    assert!(waits("int old; do old = *p; while (old == 0 || atomic_cmpxchg(p, old, old - 1) != old);"));
}

#[test]
fn wide_vectors_stay_whole() {
    let body =
        "uint16 a = v[get_global_id(0)], b = 1; while (n--) { a += b * b; b ^= a; } v[get_global_id(0)] = a + b;";
    assert_eq!(verdict(body), "one work-item with its own vectors in lanes");
}

#[test]
fn wide_vectors_that_wait_for_each_other_are_split_once_hot() {
    if !has_llvm_or_skip() {
        return;
    }
    let is_split = |step: &str| {
        let steps = step.repeat(8);
        let body =
            format!("uint16 a = v[get_global_id(0)], b = ~a; while (n--) {{ {steps} }} v[get_global_id(0)] = a + b;");
        let verdict = verdict_with(&body, ("CLIFT_CPU_LEVEL", "3"));
        assert!(verdict.starts_with("one work-item with its own vectors in lanes"), "{verdict}");
        verdict.ends_with("once it is hot")
    };
    assert!(is_split("a = a * b + 1; b = b * a + 1;"));
    assert!(!is_split("a = (a >> 1) + (a ^ 5) + (a & 9); b = (b >> 1) + (b ^ 5) + (b & 9);"));
}
