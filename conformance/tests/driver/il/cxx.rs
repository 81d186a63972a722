//! C++ for OpenCL.

use clift_conformance::sys::*;
use clift_conformance::{Cl, info, info_text};

use super::results;

#[test]
fn templates_lambdas_and_destructors_work_in_both_versions() {
    let source = "
        template <class T> struct Guard { global T *p; ~Guard() { *p += 1; } };
        kernel void k(global uint *p) {
            Guard<uint> guard{p};
            auto scaled = [&](auto x) { return max(x, 2) * 10; };
            p[0] = scaled(4);
            p[1] = __OPENCL_CPP_VERSION__;
            p[2] = work_group_reduce_add(3) + sub_group_reduce_add(1);
        }";
    let cl = Cl::new();
    for (standard, version) in [("CLC++", 100), ("CLC++1.0", 100), ("CLC++2021", 202100)] {
        let program = cl.build(source, &format!("-cl-std={standard}"));
        assert_eq!((results(&cl, &program, 1), program.log()), ([41, version, 4], String::new()));
    }
}

#[test]
fn program_scope_objects_are_constructed_once_and_in_order() {
    let source = "
        int made;
        struct Ticket { int number; Ticket(int step) : number(made += step) {} };
        Ticket first(3), others[2] = {1, 10};
        kernel void k(global int *p) { p[0] = first.number; p[1] = others[1].number; p[2] = made++; }";
    let cl = Cl::new();
    let program = cl.build(source, "-cl-std=CLC++2021");
    assert_eq!(info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)), "k");
    assert_eq!(info!(cl_bool, clGetProgramInfo(program.raw(), CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT)), CL_TRUE);
    assert_eq!([results(&cl, &program, 1), results(&cl, &program, 1)], [[3, 14, 14], [3, 14, 15]]);
}

#[test]
fn a_faulty_constructor_fails_the_build() {
    let program = Cl::new().program("struct A { A() { *(volatile global int *)8 = 1; } } a; kernel void k() {}");
    assert!(program.try_build("-cl-std=CLC++").is_err());
    assert!(program.log().contains("constructor"), "{}", program.log());
}
