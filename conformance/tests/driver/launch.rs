//! The shortest paths from source to result.

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Local, Range, in_child, info, info_text};

fn scale_three_numbers() {
    let cl = Cl::new();
    let numbers = cl.buffer(&[1, 2, 3]);
    cl.kernel("kernel void k(global int *p, int by) { p[get_global_id(0)] *= by; }").run(3, &[&numbers, &10]);
    assert_eq!(numbers.read(), [10, 20, 30]);
}

#[test]
fn a_kernel_scales_a_buffer() {
    scale_three_numbers();
}

#[test]
fn every_lane_count_scales_a_buffer() {
    for lanes in ["1", "4", "16"] {
        in_child(&[("CLIFT_LANES", lanes)], scale_three_numbers);
    }
}

#[test]
fn a_launch_prints_nothing() {
    let outcome = Child::new().run(scale_three_numbers);
    outcome.assert_success();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("", ""));
}

#[test]
fn groups_share_local_memory() {
    let cl = Cl::new();
    let out = cl.zeroed::<u32>(6);
    let reverse = cl.kernel(
        "kernel void reverse(global uint *out, local uint *shared) {
            shared[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0) - get_global_offset(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
        }",
    );
    reverse.run(Range::groups(6, 3).offset([10]), &[&out, &Local(12)]);
    assert_eq!(out.read(), [12, 11, 10, 15, 14, 13]);
    assert_eq!(info_text!(clGetKernelInfo(reverse.raw(), CL_KERNEL_FUNCTION_NAME)), "reverse");
    assert_eq!(info!(cl_uint, clGetKernelInfo(reverse.raw(), CL_KERNEL_NUM_ARGS)), 2);
}

#[test]
fn a_mistake_is_in_the_log_with_its_place() {
    let program = Cl::new().program("kernel void k(void) {\n  missing = 1;\n}");
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(program.log().contains(":2:3"), "{}", program.log());
}
