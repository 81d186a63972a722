//! A profile's limits can be used to the full, and no further.

use std::ptr::null_mut;

use clift_conformance::sys::*;
use clift_conformance::{Arg, Child, Cl, Local, Range, device, info, info_list, try_create};

use super::{SHIPPED, under, under_file};

fn limit(name: cl_device_info) -> usize {
    info!(usize, clGetDeviceInfo(device(), name))
}

#[test]
fn groups_and_local_memory_reach_what_each_profile_reports() {
    for profile in SHIPPED {
        under(profile, || {
            let cl = Cl::new();
            let (items, bytes) = (limit(CL_DEVICE_MAX_WORK_GROUP_SIZE), limit(CL_DEVICE_LOCAL_MEM_SIZE));
            let size = cl.zeroed::<u32>(1);
            let kernel = cl.kernel(
                "kernel void k(global uint *size, local int *unused) { if (!get_global_id(0)) *size = get_local_size(0); }",
            );
            kernel.run(Range::groups(items, items), &[&size, &Local(bytes)]);
            assert_eq!(size.read(), [items as u32]);
            assert_eq!(kernel.try_run(1, &[&size, &Local(bytes + 1)]), Err(CL_OUT_OF_RESOURCES));
            let too_long = kernel.try_run(Range::groups(items + 1, items + 1), &[&size, &Local(4)]);
            assert_eq!(too_long, Err(CL_INVALID_WORK_ITEM_SIZE));
        });
    }
}

#[test]
fn each_dimension_has_its_own_limit_which_chosen_groups_keep() {
    under("gpu", || {
        let cl = Cl::new();
        assert_eq!(info_list!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_WORK_ITEM_SIZES)), [1024, 1024, 64]);
        let depth = cl.zeroed::<u32>(1);
        let kernel = cl.kernel("kernel void k(global uint *depth) { atomic_max(depth, (uint)get_local_size(2)); }");
        let run = |shape: [usize; 3]| kernel.try_run(Range::new(shape).local(shape), &[&depth]);
        assert_eq!(run([1, 1, 65]), Err(CL_INVALID_WORK_ITEM_SIZE));
        assert_eq!(run([17, 1, 64]), Err(CL_INVALID_WORK_GROUP_SIZE));
        assert_eq!(run([16, 1, 64]), Ok(()));
        kernel.run(Range::new([1, 1, 1 << 20]), &[&depth]);
        assert_eq!(depth.read(), [64]);
    });
}

#[test]
fn private_and_constant_memory_have_limits_whose_errors_name_the_profile() {
    let outcome = Child::new().env("CLIFT_PROFILE", "gpu").env("CLIFT_LOG", "1").run(|| {
        let cl = Cl::new();
        let out = cl.zeroed::<i32>(1);
        let with_private = |count: usize| {
            let source = format!(
                "kernel void k(global int *p, int n) {{ int t[{count}]; for (int i = 0; i < n; i++) t[i] = i; *p = t[*p]; }}"
            );
            cl.kernel(source).try_run(1, &[&out, &8])
        };
        assert_eq!([with_private(128 << 10), with_private((128 << 10) + 1)], [Ok(()), Err(CL_OUT_OF_RESOURCES)]);

        let kernel = cl.kernel("kernel void k(global int *p, constant int *table) { *p = *table; }");
        let with_table = |bytes: usize| kernel.try_run(1, &[&out, &cl.zeroed::<u8>(bytes)]);
        assert_eq!([with_table(65536), with_table(65537)], [Ok(()), Err(CL_OUT_OF_RESOURCES)]);

        let with_tables = |count: usize| {
            let parameters: Vec<_> = (0..count).map(|index| format!("constant int *t{index}")).collect();
            cl.kernel(format!("kernel void k({}) {{}}", parameters.join(", "))).try_run(1, &vec![&out as &dyn Arg; count])
        };
        assert_eq!([with_tables(9), with_tables(10)], [Ok(()), Err(CL_OUT_OF_RESOURCES)]);
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("of 524288 bytes of private memory (under the profile `gpu`)"), "{outcome:?}");
}

#[test]
fn buffers_and_sub_buffers_have_the_base_alignment() {
    under("gpu", || {
        let cl = Cl::new();
        assert_eq!(info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_MEM_BASE_ADDR_ALIGN)), 512 * 8);
        let address = cl.zeroed::<u64>(1);
        let kernel = cl.kernel("kernel void k(global ulong *address, global char *p) { *address = (ulong)p; }");
        for buffer in [1, 1, 129, 700, 200_001, 1_000_003].map(|size| cl.zeroed::<u8>(size)) {
            kernel.run(1, &[&address, &buffer]);
            assert_eq!(address.read()[0] % 512, 0);
        }
        let whole = cl.zeroed::<u8>(2048);
        let cut_at = |origin| {
            let region = cl_buffer_region { origin, size: 4 };
            let region = (&raw const region).cast();
            // SAFETY: the pointer is to a region.
            try_create(|status| unsafe {
                clCreateSubBuffer(whole.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, region, status)
            })
        };
        assert_eq!(cut_at(256), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
        assert!(cut_at(512).is_ok());
    });
}

#[test]
fn a_small_card_runs_out_of_memory() {
    under_file("[limits]\nglobal_memory = 3_145_728\nallocation = 1_048_576", || {
        let cl = Cl::new();
        // SAFETY: there is no host pointer.
        let allocate = |size| try_create(|status| unsafe { clCreateBuffer(cl.context(), 0, size, null_mut(), status) });
        assert_eq!(allocate((1 << 20) + 1), Err(CL_INVALID_BUFFER_SIZE));
        assert!((0..3).all(|_| allocate(1 << 20).is_ok()));
        assert_eq!(allocate(1), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
    });
}

#[test]
fn an_empty_local_argument_and_unknown_queue_properties_get_their_own_errors() {
    under("gpu", || {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(local int *unused) {}");
        assert_eq!(kernel.try_set_arg(0, &Local(0)), Err(CL_INVALID_ARG_SIZE));
        assert_eq!(make!(clCreateCommandQueue(cl.context(), device(), u64::MAX)), Err(CL_INVALID_VALUE));
    });
}

#[test]
fn the_largest_buffer_image_fits_one_allocation() {
    under_file("[limits]\nallocation = 1_000_000", || assert_eq!(limit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 1_000_000));
}

#[test]
fn constant_variables_share_one_limit() {
    under("gpu", || {
        let with_tables = |count: usize| {
            Cl::new().program(format!(
                "constant int a[8192] = {{1}}, b[{count}] = {{2}}; kernel void k(global int *p) {{ *p = a[*p] + b[*p]; }}"
            ))
        };
        assert_eq!(with_tables(8192).try_build(""), Ok(()));
        let too_large = with_tables(8193);
        assert_eq!(too_large.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
        assert!(too_large.log().contains("have 65540 bytes together"), "{}", too_large.log());
    });
}
