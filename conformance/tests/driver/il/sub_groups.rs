//! Kernels that require a number of sub-groups.

use clift_conformance::sys::*;
use clift_conformance::{Cl, Kernel, Range, info, info_list};

use super::{build, built, from_binary, module, try_load};

/// A module whose kernel writes the number of sub-groups that it was enqueued with.
fn counter(modes: &str) -> Vec<u8> {
    module(
        &format!("{modes}; OpDecorate %count BuiltIn NumEnqueuedSubgroups"),
        "%word = OpTypePointer Input %uint; %count = OpVariable %word Input",
        "%number = OpLoad %uint %count; put %u0 %number",
    )
}

fn sub_groups_in(cl: &Cl, kernel: &Kernel, range: impl Into<Range>) -> Result<u32, cl_int> {
    let out = cl.zeroed::<u32>(1);
    kernel.try_run(range, &[&out]).map(|()| out.read()[0])
}

fn query(cl: &Cl, kernel: &Kernel, name: cl_kernel_sub_group_info, input: usize) -> Vec<usize> {
    let input = std::ptr::from_ref(&input).cast();
    info_list!(usize, clGetKernelSubGroupInfo(kernel.raw(), cl.device(), name, size_of::<usize>(), input))
}

#[test]
fn the_number_is_reported_and_enforced() {
    let cl = Cl::new();
    for mode in ["OpExecutionMode %k SubgroupsPerWorkgroup 3", "OpExecutionModeId %k SubgroupsPerWorkgroupId %u3"] {
        let program = build(&cl, &counter(&format!("OpExecutionMode %k SubgroupSize 16; {mode}")));
        let reloaded = built(from_binary(&cl, &program.binary()), "");
        for kernel in [program.kernel("k"), reloaded.kernel("k")] {
            assert_eq!(query(&cl, &kernel, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0), [3]);
            assert_eq!(query(&cl, &kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0), [3]);
            assert_eq!(query(&cl, &kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), [48, 1, 1]);
            assert_eq!(query(&cl, &kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 2), [0; 3]);
            assert_eq!(
                info!(usize, clGetKernelWorkGroupInfo(kernel.raw(), cl.device(), CL_KERNEL_WORK_GROUP_SIZE)),
                48
            );
            for (local, fits) in [(1, false), (32, false), (33, true), (48, true), (49, false)] {
                let wanted = if fits { Ok(3) } else { Err(CL_INVALID_WORK_GROUP_SIZE) };
                assert_eq!(sub_groups_in(&cl, &kernel, Range::groups(2 * local, local)), wanted, "{local}");
            }
        }
    }
    assert_eq!(query(&cl, &build(&cl, &counter("")).kernel("k"), CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0), [0]);
}

#[test]
fn a_local_size_that_the_driver_chooses_has_that_number() {
    let cl = Cl::new();
    let il = counter("OpExecutionMode %k SubgroupSize 16; OpExecutionMode %k SubgroupsPerWorkgroup 3");
    let uneven = build(&cl, &il).kernel("k");
    let uniform = built(try_load(&cl, &il).unwrap(), "-cl-uniform-work-group-size").kernel("k");
    for global in [vec![4800], vec![70], vec![10, 6, 4]] {
        assert_eq!(sub_groups_in(&cl, &uniform, Range::new(global)), Ok(3));
    }
    assert_eq!(sub_groups_in(&cl, &uneven, 1024), Ok(3));
    assert_eq!(sub_groups_in(&cl, &uniform, 1024), Err(CL_INVALID_WORK_GROUP_SIZE));
}

#[test]
fn the_number_and_a_required_local_size_decide_the_size_of_a_sub_group() {
    let cl = Cl::new();
    let il = counter("OpExecutionMode %k LocalSize 16 4 1; OpExecutionMode %k SubgroupsPerWorkgroup 2");
    assert_eq!(sub_groups_in(&cl, &build(&cl, &il).kernel("k"), Range::new([16, 8])), Ok(2));
}
