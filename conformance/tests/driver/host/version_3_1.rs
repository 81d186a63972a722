//! What OpenCL 3.1 adds to 3.0.

use std::ptr::null;

use clift_conformance::{Local, info_text, platform};

use super::*;

#[test]
fn the_device_has_all_that_became_mandatory() {
    let extensions = info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    let promoted = "device_uuid extended_bit_ops integer_dot_product spirv_queries subgroup_extended_types \
        subgroup_rotate subgroup_shuffle subgroup_shuffle_relative suggested_local_work_size";
    for name in promoted.split(' ') {
        assert!(extensions.split(' ').any(|it| it.strip_prefix("cl_khr_") == Some(name)), "{name}");
    }
    let languages = info_text!(clGetDeviceInfo(device(), CL_DEVICE_IL_VERSION));
    assert!((0..=4).all(|minor| languages.contains(&format!("SPIR-V_1.{minor}"))), "{languages}");
    assert_eq!(info!(cl_version, clGetDeviceInfo(device(), CL_DEVICE_NUMERIC_VERSION)), make_version(3, 1, 0));
}

#[test]
fn a_program_gets_the_version_of_the_language_that_it_asks_for() {
    let source = "kernel void k(global int *p) {
        p[0] = __OPENCL_C_VERSION__;
        #if __OPENCL_C_VERSION__ >= CL_VERSION_3_1
        p[1] = bit_reverse(1u << 31) + dot_4x8packed_uu_uint(2, 3) + sub_group_rotate(sub_group_shuffle(10, 0), 0);
        #endif
    }";
    let cl = Cl::new();
    for (options, expected) in [("", [120, 0]), ("-cl-std=CL3.0", [300, 0]), ("-cl-std=CL3.1", [310, 17])] {
        let seen = cl.zeroed::<i32>(2);
        cl.build(source, options).only_kernel().run(1, &[&seen]);
        assert_eq!(seen.read(), expected);
    }
}

#[test]
fn a_local_argument_may_have_no_bytes() {
    let cl = Cl::new();
    let (kernel, seen) =
        (cl.kernel("kernel void k(global int *p, local int *unused) { *p = 5; }"), cl.zeroed::<i32>(1));
    kernel.run(1, &[&seen, &Local(0)]);
    assert_eq!(seen.read(), [5]);
}

/// Through the dispatch table, since the system's loader may predate it.
#[test]
fn the_suggested_local_size_is_a_core_command() {
    type Suggest = extern "C" fn(Raw, Raw, cl_uint, *const usize, *const usize, *mut usize) -> cl_int;
    let slot = std::mem::offset_of!(cl_icd::_cl_icd_dispatch, clSetContextDestructorCallback) / size_of::<usize>() + 1;
    // SAFETY: a platform begins with a pointer to the table, whose slot has this signature.
    let suggest = unsafe { *(*platform().cast::<*const Suggest>()).add(slot) };
    let cl = Cl::new();
    let kernel = cl.kernel("kernel __attribute__((reqd_work_group_size(6, 1, 1))) void k(void) {}");
    let mut size = 0;
    check(suggest(cl.queue(), kernel.raw(), 1, null(), &60, &mut size));
    assert_eq!(size, 6);
}
