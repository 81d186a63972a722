//! Local memory and private variables start with junk.

use clift_conformance::{Child, Cl, Local, Range, in_child};

use super::arithmetic::on_each_back_end;

const JUNK: u32 = 0x7ffd_7ffd;

/// Each group reads its local memory before it writes it.
fn read_local_memory() -> Vec<u32> {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void k(global uint *out, local uint *argument) {
            local uint variable[32];
            size_t i = get_local_id(0);
            out[get_global_id(0)] = i % 2 ? variable[i] : argument[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            variable[31 - i] = argument[31 - i] = 0;
        }",
    );
    let out = cl.zeroed::<u32>(2048);
    kernel.run(Range::groups(2048, 32), &[&out, &Local(128)]);
    out.read()
}

#[test]
fn each_group_finds_junk_in_local_memory() {
    on_each_back_end(|| assert_eq!(read_local_memory(), [JUNK; 2048]));
}

#[test]
fn checking_still_reports_local_memory_that_is_not_set() {
    let outcome = Child::new().env("CLIFT_PROFILE", "gpu").env("CLIFT_CHECK", "1").run(|| _ = read_local_memory());
    assert!(outcome.stderr.contains("uninitialized"), "{}", outcome.stderr);
}

/// Runs statements in which `i` is the work-item's id, `zero` is an argument, and `out[i]` takes the result.
fn run_statements(statements: &str, options: &str) -> Vec<u32> {
    let cl = Cl::new();
    let source = format!("kernel void k(global uint *out, int zero) {{ int i = get_global_id(0); {statements} }}");
    let out = cl.zeroed::<u32>(64);
    cl.build(source, options).only_kernel().run(64, &[&out, &0i32]);
    out.read()
}

fn check_private_variables(junk: &[u32]) {
    for statements in [
        "uint x; out[i] = x;",
        "uint x; if (zero) x = 5; out[i] = x;",
        "float4 v; v.x = i; out[i] = as_uint(v.z);",
        "struct { char c; double d; global int *p; } s; s.c = 1; out[i] = as_ulong(s.d) >> 32;",
        "uint a[64]; a[i] = 0; out[i] = a[(i + zero + 1) % 64];",
        "uint a[5000]; a[i + zero] = 0; out[i] = a[4000 + i];",
    ] {
        for options in ["", "-cl-opt-disable"] {
            let words = run_statements(statements, options);
            assert!(junk.iter().any(|&junk| words == [junk; 64]), "{statements} {options}: {words:?}");
        }
    }
    assert_eq!(run_statements("uint a[64] = {0}; out[i] = a[i];", ""), [0; 64]);
    assert_eq!(run_statements("uint a[64]; out[i] = a[i];", "-ftrivial-auto-var-init=zero"), [0; 64]);
}

#[test]
fn private_variables_start_with_junk() {
    on_each_back_end(|| check_private_variables(&[JUNK]));
}

#[test]
fn private_variables_start_with_junk_under_checks() {
    // The checks fill a struct or an array with another NaN.
    in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_CHECK", "1")], || check_private_variables(&[JUNK, u32::MAX]));
}
