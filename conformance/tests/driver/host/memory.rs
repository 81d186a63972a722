//! Buffers, transfers and shared virtual memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Rng, check, info};

use super::{COUNT_UP, mailbox, post};

/// A random box of `region` in 4096 bytes: its origin, and the offsets of its bytes in row order.
fn random_box(rng: &mut Rng, region: [usize; 3], [row, slice]: [usize; 2]) -> ([usize; 3], Vec<usize>) {
    let origin = [rng.below(12), rng.below(4), rng.below(3)];
    let rows =
        (0..region[2]).flat_map(|z| (0..region[1]).map(move |y| (origin[2] + z) * slice + (origin[1] + y) * row));
    (origin, rows.flat_map(|start| (0..region[0]).map(move |x| start + origin[0] + x)).collect())
}

#[test]
fn a_box_is_copied_within_a_buffer_exactly_if_no_byte_is_shared() {
    let (cl, mut rng, mut refused) = (Cl::new(), Rng::new(1), 0);
    let mut model: Vec<u8> = rng.values(4096);
    let buffer = cl.buffer(&model);
    for _ in 0..500 {
        let region = [rng.within(1..=8), rng.within(1..=4), rng.within(1..=3)];
        let row = region[0] + rng.below(10);
        let slice = row * (region[1] + rng.below(4));
        let [(from, sources), (to, targets)] = [(); 2].map(|()| random_box(&mut rng, region, [row, slice]));
        let (queue, raw, [from, to, region]) = (cl.queue(), buffer.raw(), [&from, &to, &region].map(|it| it.as_ptr()));
        let status = enqueue!(clEnqueueCopyBufferRect(queue, raw, raw, from, to, region, row, slice, row, slice));
        if sources.iter().any(|source| targets.contains(source)) {
            assert_eq!(status, CL_MEM_COPY_OVERLAP);
            refused += 1;
        } else {
            check(status);
            sources.iter().zip(&targets).for_each(|(&source, &target)| model[target] = model[source]);
        }
        assert_eq!(buffer.read(), model);
    }
    assert!((50..450).contains(&refused), "{refused}");
}

#[test]
fn large_fills_and_copies_reach_every_byte_and_no_other() {
    const SIZE: usize = 3 << 20;
    let (cl, mut rng) = (Cl::new(), Rng::new(2));
    let (filled, copy) = (cl.zeroed::<u8>(SIZE), cl.zeroed::<u8>(SIZE));
    for size in [1, 4, 128] {
        let pattern: Vec<u8> = rng.values(size);
        check(enqueue!(clEnqueueFillBuffer(cl.queue(), filled.raw(), pattern.as_ptr().cast(), size, 128, SIZE - 384)));
        check(enqueue!(clEnqueueCopyBuffer(cl.queue(), filled.raw(), copy.raw(), 0, 3, SIZE - 3)));
        assert!(copy.read() == [vec![0; 131], pattern.repeat((SIZE - 384) / size), vec![0; 253]].concat());
    }
}

#[test]
fn a_host_pointer_is_used_in_place_however_it_is_aligned() {
    let (cl, mut host) = (Cl::new(), vec![0u32; 66]);
    let window = host[1..].as_mut_ptr().cast();
    let buffer = cl.adopt::<u32>(make!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 256, window)).unwrap(), 64);
    cl.kernel(COUNT_UP).run(64, &[&buffer]);
    let mapped =
        make!(clEnqueueMapBuffer(cl.queue(), buffer.raw(), CL_TRUE, CL_MAP_READ, 0, 256, 0, null(), null_mut()));
    assert_eq!(mapped, Ok(window));
    assert_eq!(host, (0..=64).chain([0]).collect::<Vec<_>>());
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)), 1);
    check(enqueue!(clEnqueueUnmapMemObject(cl.queue(), buffer.raw(), window)));
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue(), buffer.raw(), window)), CL_INVALID_VALUE);
}

#[test]
fn a_sub_buffer_shares_bytes_and_inherits_flags() {
    let cl = Cl::new();
    let whole = cl.buffer_with(CL_MEM_HOST_READ_ONLY, &[0u32; 96]);
    let part = whole.slice(32..64);
    cl.kernel(COUNT_UP).run(32, &[&part]);
    assert_eq!(whole.read(), [vec![0; 32], (1..=32).collect(), vec![0; 32]].concat());
    let write = enqueue!(clEnqueueWriteBuffer(cl.queue(), part.raw(), CL_TRUE, 0, 1, c"".as_ptr().cast()));
    assert_eq!(write, CL_INVALID_OPERATION);
    assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue(), whole.raw(), part.raw(), 120, 0, 16)), CL_MEM_COPY_OVERLAP);
}

#[test]
fn destructors_run_newest_first_and_from_the_inside_out() {
    extern "C" fn tell<const NAME: char>(_: *mut c_void, mailbox: *mut c_void) {
        post(mailbox, NAME);
    }
    let (cl, (data, told)) = (Cl::new(), mailbox::<char>());
    let whole = cl.zeroed::<u8>(256);
    let part = whole.slice(128..256);
    check(call!(clSetContextDestructorCallback(cl.context(), Some(tell::<'d'>), data)));
    check(call!(clSetMemObjectDestructorCallback(whole.raw(), Some(tell::<'c'>), data)));
    check(call!(clSetMemObjectDestructorCallback(whole.raw(), Some(tell::<'b'>), data)));
    check(call!(clSetMemObjectDestructorCallback(part.raw(), Some(tell::<'a'>), data)));
    drop((cl, whole));
    assert_eq!(told.try_iter().count(), 0);
    drop(part);
    assert_eq!(told.try_iter().collect::<String>(), "abcd");
}

#[test]
fn kernels_follow_pointers_between_shared_and_ordinary_memory() {
    let (cl, mut ordinary) = (Cl::new(), [5u32, 0]);
    let shared = call!(clSVMAlloc(cl.context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 1024));
    assert!(!shared.is_null() && (shared as usize).is_multiple_of(1024));
    let link = ordinary.as_mut_ptr();
    check(enqueue!(clEnqueueSVMMemcpy(cl.queue(), CL_TRUE, shared, (&raw const link).cast(), 8)));
    let kernel =
        cl.kernel("kernel void k(global ulong *link) { global uint *p = (global uint *)*link; p[1] = p[0] * 3; }");
    check(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, shared)));
    kernel.run(1, &[]);
    assert_eq!(ordinary, [5, 15]);
    assert_eq!(enqueue!(clEnqueueSVMMemFill(cl.queue(), shared, link.cast(), 4, 12)), CL_INVALID_VALUE);
    check(enqueue!(clEnqueueSVMFree(cl.queue(), 1, &shared.cast_const(), None, null_mut())));
    cl.finish();
}

#[test]
fn a_buffers_device_address_works_as_an_argument() {
    let cl = Cl::new();
    let private_address = [0x5000, 1, 0];
    let raw = make!(clCreateBufferWithProperties(cl.context(), private_address.as_ptr(), 0, 16, null_mut())).unwrap();
    let (buffer, kernel) = (cl.adopt::<u32>(raw, 4), cl.kernel(COUNT_UP));
    buffer.write(&[0; 4]);
    let set = extension!(clSetKernelArgDevicePointerEXT(cl_kernel, cl_uint, cl_ulong) -> cl_int);
    let address = info!(cl_ulong, clGetMemObjectInfo(raw, CL_MEM_DEVICE_ADDRESS_EXT));
    check(call!(set(kernel.raw(), 0, address + 4)));
    kernel.run(2, &[]);
    assert_eq!(buffer.read(), [0, 1, 2, 0]);
}

#[test]
fn migration_keeps_contents_and_names_its_command() {
    let cl = Cl::new();
    let buffer = cl.buffer(&[1, 2]);
    let migrate = extension!(
        clEnqueueMigrateMemObjectEXT(
            cl_command_queue,
            cl_uint,
            *const cl_mem,
            cl_bitfield,
            cl_uint,
            *const cl_event,
            *mut cl_event,
        ) -> cl_int
    );
    let event = super::event_of(|event| call!(migrate(cl.queue(), 1, &buffer.raw(), 1, 0, null(), event)));
    let kind = info!(cl_command_type, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_TYPE));
    assert_eq!(u64::from(kind), CL_COMMAND_MIGRATE_MEM_OBJECT_EXT);
    assert_eq!(enqueue!(clEnqueueMigrateMemObjects(cl.queue(), 1, &buffer.raw(), 8)), CL_INVALID_VALUE);
    assert_eq!(buffer.read(), [1, 2]);
}

#[test]
fn a_context_can_ask_for_zeroed_local_and_private_memory() {
    let (cl, _) = super::listening_context(&[CL_CONTEXT_MEMORY_INITIALIZE_KHR as _, 3]);
    let seen = cl.buffer(&[9u32; 4096]);
    let kernel = cl.kernel(
        "kernel void k(global uint *seen, uint n) {
            local uint shared[128];
            volatile uint own[40];
            uint i = get_local_id(0);
            seen[get_global_id(0)] = shared[i] + own[i % n];
            barrier(CLK_LOCAL_MEM_FENCE);
            shared[i] = own[i % n] = 1;
        }",
    );
    kernel.run(clift_conformance::Range::groups(4096, 128), &[&seen, &40u32]);
    assert_eq!(seen.read(), [0; 4096]);
}
