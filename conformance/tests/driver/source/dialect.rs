//! Source that the specification does not promise to take, but other drivers do.

use std::ptr::null;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Range, create, info_text};

use super::binaries::{compile, link};
use super::{assert_mentions, failure, result, run};

/// What the kernel `k` leaves of the numbers from 1 to 8, in one work-group.
#[track_caller]
fn in_one_group(source: &str, options: &str) -> Vec<i32> {
    let cl = Cl::new();
    let (program, numbers) = (cl.build(source, options), cl.buffer(&Vec::from_iter(1..=8)));
    assert_eq!(program.log(), "");
    program.kernel("k").run(Range::groups(8, 8), &[&numbers]);
    numbers.read()
}

#[test]
fn a_kernel_may_be_inline() {
    let heads = [
        "inline kernel void",
        "kernel inline void",
        "extern inline kernel void",
        "__attribute__((always_inline)) __inline__ kernel void",
        "inline kernel void k(global int *); kernel void",
        "kernel void k(global int *); inline kernel void",
    ];
    for head in heads {
        for options in ["", "-cl-opt-disable", "-cl-std=CL3.0", "-cl-std=CLC++"] {
            let source = format!("{head} k(global int *p) {{ *p = 42; }}");
            assert_eq!(run(source, options), 42, "{head} with {options}");
        }
    }
    let source = "static inline kernel void k() {}";
    assert_mentions(&failure(source, ""), "<source>:1:27: error: kernel functions cannot be declared static");
}

#[test]
fn helpers_may_be_inline_in_any_way() {
    for head in ["inline", "static inline", "extern inline", "extern inline __attribute__((gnu_inline))"] {
        let source = format!("{head} int f(int x) {{ return x + 2; }} kernel void k(global int *p) {{ *p = f(40); }}");
        assert_eq!([run(&source, ""), run(&source, "-cl-opt-disable")], [42; 2], "{head}");
    }
}

#[test]
fn two_objects_may_share_an_inline_kernel() {
    let cl = Cl::new();
    let shared = "inline kernel void add(global int *p) { *p += 21; }";
    let caller = compile(&cl, &format!("{shared} kernel void k(global int *p) {{ add(p); add(p); }}"), &[]);
    let program = link(&cl, &[&caller, &compile(&cl, shared, &[])], c"").unwrap();
    assert_eq!(result(&cl, &program), 42);
    assert_eq!(info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)), "add;k");
}

#[test]
fn each_string_of_a_source_ends_at_its_terminator() {
    let cl = Cl::new();
    let strings = ["kernel void k(global int *p) {\0 left", "\0over", " *p = 4\0\0", "2; }\0\u{1}}"];
    let (starts, lengths) = (strings.map(|string| string.as_ptr().cast()), strings.map(str::len));
    for lengths in [lengths.as_ptr(), null()] {
        // SAFETY: there are four strings of these lengths, and each has a terminator.
        let raw =
            create(|status| unsafe { clCreateProgramWithSource(cl.context(), 4, starts.as_ptr(), lengths, status) });
        let program = cl.adopt_program(raw);
        program.try_build("").unwrap();
        assert_eq!((result(&cl, &program), &*program.log()), (42, ""));
    }
}

#[test]
fn empty_assembly_hands_its_operands_on() {
    let statements = [
        r#"__asm__("")"#,
        r#"asm("")"#,
        r#"asm volatile(" \n" ::: "memory")"#,
        r#"__asm__ __volatile__("" :: "r"(x), "m"(x))"#,
        r#"__asm__("" : "+r"(x))"#,
        r#"__asm__ volatile("" : "+m"(x), "+r"(p) :: "memory")"#,
        r#"int y = x; x = 0; __asm__("" : "=g"(x) : "0"(y))"#,
        r#"float2 v = x; long y = 0, unset; __asm__("" : "=r"(unset), "+r"(v), "=r"(y) : "2"(x)); x = v.y * 2 - y"#,
    ];
    for statement in statements {
        let source = format!(
            "kernel void k(global int *p) {{ int x = p[get_global_id(0)]; {statement}; p[get_global_id(0)] = 2 * x; }}"
        );
        for options in ["", "-cl-opt-disable"] {
            assert_eq!(in_one_group(&source, options), [2, 4, 6, 8, 10, 12, 14, 16], "{statement}");
        }
    }
    assert_eq!(run("kernel void k(global int *p) { int asm = 3; *p = asm; }", ""), 3);
    let log = failure("kernel void k() {\n __asm__(\"nop\"); }", "");
    assert_mentions(&log, "<source>:2:2: error: a kernel cannot use inline assembly");
}

#[test]
fn const_may_stand_for_constant_in_the_default_version() {
    let source = "typedef const struct { int a, b; } pair;
        extern const int later;
        const int one = 1, table[] = {10, 20};
        static pair both __attribute__((aligned(16))) = {100, 200};
        const sampler_t sampler = CLK_FILTER_NEAREST;
        int atomic_load(global const int *p);
        int atomic_load(global const int *p) { return *p; }
        kernel void k(global int *p) {
            static const int inner[] = {1000, 2000};
            *p = one + atomic_load(&table[*p + 1]) + both.b + inner[*p] + later + __OPENCL_C_VERSION__ - 120;
        }
        const int later = 10000;";
    assert_eq!(run(source, ""), 11221);
    assert_mentions(&failure(source, "-cl-std=CL1.2"), "<source>:3:19: error: program scope variable must reside");
}

#[test]
fn the_default_version_keeps_its_other_rules() {
    let cases = [
        ("int counter = 0;", "program scope variable must reside in constant"),
        ("void f() { static int calls; }", "static local variable must reside in constant"),
        ("void f(global int *p) { int *q = p; }", "changes address space"),
        ("void f(global int *p) { atomic_fetch_add(p, 1); }", "undeclared identifier 'atomic_fetch_add'"),
    ];
    for (mistake, message) in cases {
        let log = failure(&format!("const int fine = 1;\n{mistake} kernel void k() {{}}"), "");
        assert_mentions(&log, message);
        assert!(log.starts_with("<source>:2:") && log.ends_with("1 error generated.\n"), "{log}");
    }
}

#[test]
fn the_default_version_has_the_work_group_functions_of_2_0() {
    let cases = [
        (
            "get_global_linear_id() + get_local_linear_id() + get_enqueued_local_size(0)",
            [8, 10, 12, 14, 16, 18, 20, 22],
        ),
        ("work_group_reduce_add(x) + work_group_reduce_min((float)x) * work_group_reduce_max((ulong)x)", [44; 8]),
        ("work_group_scan_inclusive_add(x) - work_group_scan_exclusive_max((uint)x)", [1, 2, 4, 7, 11, 16, 22, 29]),
        ("work_group_broadcast(x, 2) + 10 * work_group_any(x > 7) + 100 * work_group_all(x > 1)", [13; 8]),
        ("ctz(x) + ctz((uchar2)(4, 0)).y", [8, 9, 8, 10, 8, 9, 8, 11]),
        ("(work_group_barrier(CLK_GLOBAL_MEM_FENCE), p[7])", [8; 8]),
        ("(work_group_barrier(CLK_IMAGE_MEM_FENCE, (memory_scope)memory_scope_device), p[0])", [1; 8]),
    ];
    for (expression, wanted) in cases {
        let source = format!(
            "kernel void k(global int *p) {{
                int x = p[get_global_id(0)];
                x = {expression};
                barrier(CLK_GLOBAL_MEM_FENCE);
                p[get_global_id(0)] = x;
            }}"
        );
        assert_eq!(in_one_group(&source, ""), wanted, "{expression}");
        assert_mentions(&failure(&source, "-cl-std=CL1.2"), "undeclared identifier");
    }
}

#[test]
fn a_program_may_define_some_of_those_names_and_use_others() {
    let source = "typedef enum { memory_scope_device = 1000 } memory_scope;
        int work_group_reduce_add(int x) { return -x; }
        static int get_local_linear_id(int a, int b) { return a * b; }
        constant int work_group_all = 100;
        int __attribute__((overloadable)) work_group_reduce_min(int a, int b) { return work_group_reduce_min(a + b); }
        kernel void k(global int *p) {
            memory_scope scope = memory_scope_device;
            int x = p[get_global_linear_id()];
            work_group_barrier(CLK_GLOBAL_MEM_FENCE);
            p[x - 1] = scope + work_group_all + work_group_reduce_add(x) + get_local_linear_id(x, 2)
                + work_group_reduce_max(x) * work_group_reduce_min(x, 9);
        }";
    assert_eq!(in_one_group(source, ""), Vec::from_iter(1181..=1188));
}
