//! `cl_intel_unified_shared_memory`.

use std::ptr::null;

use clift_conformance::Range;

use super::*;

fn allocate(cl: &Cl, kind: cl_uint, flags: u64, size: usize, alignment: cl_uint) -> Result<usize, cl_int> {
    type Status = *mut cl_int;
    let host = extension!(clHostMemAllocINTEL(cl_context, *const u64, usize, cl_uint, Status) -> usize);
    let on_device = match kind {
        CL_MEM_TYPE_DEVICE_INTEL => {
            extension!(clDeviceMemAllocINTEL(cl_context, cl_device_id, *const u64, usize, cl_uint, Status) -> usize)
        }
        _ => extension!(clSharedMemAllocINTEL(cl_context, cl_device_id, *const u64, usize, cl_uint, Status) -> usize),
    };
    let properties = [CL_MEM_ALLOC_FLAGS_INTEL, flags, 0];
    match kind {
        CL_MEM_TYPE_HOST_INTEL => make!(host(cl.context(), properties.as_ptr(), size, alignment)),
        _ => make!(on_device(cl.context(), device(), properties.as_ptr(), size, alignment)),
    }
}

fn kind_start_and_size(cl: &Cl, address: usize) -> (cl_uint, usize, usize) {
    let ask = extension!(clGetMemAllocInfoINTEL(cl_context, usize, cl_uint, usize, *mut c_void, *mut usize) -> cl_int);
    (
        info!(cl_uint, ask(cl.context(), address, CL_MEM_ALLOC_TYPE_INTEL)),
        info!(usize, ask(cl.context(), address, CL_MEM_ALLOC_BASE_PTR_INTEL)),
        info!(usize, ask(cl.context(), address, CL_MEM_ALLOC_SIZE_INTEL)),
    )
}

#[test]
fn each_kind_is_filled_changed_by_a_kernel_copied_and_freed() {
    let set = extension!(clSetKernelArgMemPointerINTEL(cl_kernel, cl_uint, usize) -> cl_int);
    let fill = extension!(clEnqueueMemFillINTEL(Raw, usize, *const u32, usize, usize, cl_uint, Waits, Done) -> cl_int);
    let bytes = extension!(clEnqueueMemsetINTEL(Raw, usize, cl_int, usize, cl_uint, Waits, Done) -> cl_int);
    let copy = extension!(clEnqueueMemcpyINTEL(Raw, cl_bool, *mut u32, usize, usize, cl_uint, Waits, Done) -> cl_int);
    let migrate = extension!(clEnqueueMigrateMemINTEL(Raw, usize, usize, u64, cl_uint, Waits, Done) -> cl_int);
    let advise = extension!(clEnqueueMemAdviseINTEL(Raw, usize, usize, cl_uint, cl_uint, Waits, Done) -> cl_int);
    let free = extension!(clMemFreeINTEL(cl_context, usize) -> cl_int);
    let cl = Cl::new();
    let kernel = cl.kernel(COUNT_UP);
    for kind in [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL] {
        let start = allocate(&cl, kind, 0, 20, 128).unwrap();
        assert_eq!(start % 128, 0);
        assert_eq!(kind_start_and_size(&cl, start + 19), (kind, start, 20));
        assert_eq!(kind_start_and_size(&cl, start + 20), (CL_MEM_TYPE_UNKNOWN_INTEL, 0, 0));

        check(enqueue!(fill(cl.queue(), start, &10, 4, 20)));
        check(enqueue!(bytes(cl.queue(), start + 16, 1, 4)));
        check(enqueue!(migrate(cl.queue(), start, 20, CL_MIGRATE_MEM_OBJECT_HOST)));
        check(enqueue!(advise(cl.queue(), start, 20, 0)));
        check(call!(set(kernel.raw(), 0, start + 4)));
        kernel.try_enqueue(&Range::from(3)).unwrap();
        let mut seen = [0; 5];
        check(enqueue!(copy(cl.queue(), CL_TRUE, seen.as_mut_ptr(), start, 20)));
        assert_eq!(seen, [10, 11, 12, 13, 0x0101_0101]);

        assert_eq!(enqueue!(fill(cl.queue(), start, &10, 4, 24)), CL_INVALID_VALUE);
        assert_eq!(enqueue!(fill(cl.queue(), start, null(), 4, 20)), CL_INVALID_VALUE);
        assert_eq!(enqueue!(copy(cl.queue(), CL_TRUE, start as _, start + 4, 8)), CL_MEM_COPY_OVERLAP);
        assert_eq!(call!(free(cl.context(), start + 4)), CL_INVALID_VALUE);
        check(call!(free(cl.context(), start)));
        assert_eq!(call!(free(cl.context(), start)), CL_INVALID_VALUE);
    }
}

#[test]
fn bad_allocations_are_refused() {
    let cl = Cl::new();
    let placed = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for (kind, flags, size, alignment, code) in [
        (CL_MEM_TYPE_HOST_INTEL, 0, 0, 0, CL_INVALID_BUFFER_SIZE),
        (CL_MEM_TYPE_HOST_INTEL, 0, usize::MAX, 0, CL_INVALID_BUFFER_SIZE),
        (CL_MEM_TYPE_DEVICE_INTEL, 0, 8, 3, CL_INVALID_VALUE),
        (CL_MEM_TYPE_DEVICE_INTEL, placed, 8, 0, CL_INVALID_PROPERTY),
        (CL_MEM_TYPE_SHARED_INTEL, placed | CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, 8, 0, CL_INVALID_PROPERTY),
    ] {
        assert_eq!(allocate(&cl, kind, flags, size, alignment), Err(code));
    }
}

#[test]
fn a_blocking_free_waits_for_every_queue() {
    let set = extension!(clSetKernelArgMemPointerINTEL(cl_kernel, cl_uint, usize) -> cl_int);
    let free = extension!(clMemBlockingFreeINTEL(cl_context, usize) -> cl_int);
    let cl = Cl::new();
    let start = allocate(&cl, CL_MEM_TYPE_DEVICE_INTEL, 0, 4 << 20, 0).unwrap();
    let kernel = cl.with_queue(0).kernel(COUNT_UP);
    check(call!(set(kernel.raw(), 0, start)));
    let launch = kernel.try_enqueue(&Range::from(1 << 20)).unwrap();
    check(call!(free(cl.context(), start)));
    assert_eq!(status(&launch), CL_COMPLETE);
}
