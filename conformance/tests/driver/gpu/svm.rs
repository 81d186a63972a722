//! Coarse-grained SVM moves between the host and a device with memory of its own only by maps, unmaps and copies.

use std::thread;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Kernel, check, in_child};

use super::memory::{ADD_ONE, COUNT, is_junk, map, set_words, unmap, words_at};
use super::on_gpu;

/// A small allocation is copied aside, and a large one has its pages moved.
const COUNTS: [usize; 2] = [COUNT, 100_000];

fn allocate(cl: &Cl, count: usize) -> *mut u32 {
    call!(clSVMAlloc(cl.context(), CL_MEM_READ_WRITE, 4 * count, 0)).cast()
}

fn while_mapped<T>(cl: &Cl, flags: cl_map_flags, start: *mut u32, count: usize, body: impl FnOnce() -> T) -> T {
    check(enqueue!(clEnqueueSVMMap(cl.queue(), CL_TRUE, flags, start.cast(), 4 * count)));
    let result = body();
    check(enqueue!(clEnqueueSVMUnmap(cl.queue(), start.cast())));
    cl.finish();
    result
}

fn filled(cl: &Cl, count: usize, value: u32) -> *mut u32 {
    let start = allocate(cl, count);
    while_mapped(cl, CL_MAP_WRITE_INVALIDATE_REGION, start, count, || set_words(start, count, value));
    start
}

fn holds(cl: &Cl, start: *mut u32, count: usize, value: u32) -> bool {
    while_mapped(cl, CL_MAP_READ, start, count, || words_at(start, count) == vec![value; count])
}

fn launch(kernel: &Kernel, start: *mut u32, count: usize) {
    check(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, start.cast())));
    kernel.run(count, &[]);
}

#[test]
fn the_host_sees_and_changes_the_devices_bytes_only_through_a_map() {
    on_gpu(|cl| {
        let kernel = cl.kernel(ADD_ONE);
        for count in COUNTS {
            let shared = filled(&cl, count, 7);
            launch(&kernel, shared, count);
            assert!(!words_at(shared, count).contains(&8));
            set_words(shared, count, 100);
            launch(&kernel, shared, count);
            while_mapped(&cl, CL_MAP_READ, shared, count, || set_words(shared, count, 200));
            assert!(holds(&cl, shared, count, 9));

            let never_mapped = allocate(&cl, count);
            set_words(never_mapped, count, 1);
            let mut copy = vec![0u32; count];
            let to = copy.as_mut_ptr().cast();
            check(enqueue!(clEnqueueSVMMemcpy(cl.queue(), CL_TRUE, to, never_mapped.cast(), 4 * count)));
            assert!(is_junk(&copy));
        }
    });
}

#[test]
fn a_kernel_that_is_launched_before_the_unmap_misses_what_the_host_wrote() {
    on_gpu(|cl| {
        let kernel = cl.kernel("kernel void k(global const uint *p, global uint *out) { *out = *p; }");
        let (shared, out) = (filled(&cl, COUNT, 7), cl.zeroed::<u32>(1));
        kernel.try_set_arg(1, &out).unwrap();
        while_mapped(&cl, CL_MAP_WRITE, shared, COUNT, || {
            set_words(shared, COUNT, 5);
            launch(&kernel, shared, 1);
        });
        assert_eq!(out.read(), [7]);
        assert!(holds(&cl, shared, COUNT, 5));
    });
}

#[test]
fn kernels_follow_stored_pointers_and_buffers_share_their_allocations_bytes() {
    on_gpu(|cl| {
        let follow =
            cl.kernel("kernel void k(global ulong *table) { ((global uint *)*table)[get_global_id(0)] += 1; }");
        let add_one = cl.kernel(ADD_ONE);
        for count in COUNTS {
            let (table, shared) = (allocate(&cl, 2), filled(&cl, count, 7));
            // SAFETY: the table is mapped, and has room for a pointer.
            while_mapped(&cl, CL_MAP_WRITE, table, 2, || unsafe { table.cast::<*mut u32>().write(shared) });
            let list = (&raw const shared).cast();
            check(call!(clSetKernelExecInfo(follow.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of::<usize>(), list)));
            launch(&follow, table, count);

            let raw = make!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 4 * count, shared.cast())).unwrap();
            let buffer = cl.adopt::<u32>(raw, count);
            add_one.run(count, &[&buffer]);
            assert_eq!(buffer.read(), vec![9; count]);
            let mapped = map(&cl, &buffer, CL_MAP_WRITE, 0..count);
            set_words(shared, count, 20);
            unmap(&cl, raw, mapped);
            assert!(holds(&cl, shared, count, 20));
        }
    });
}

#[test]
fn a_thread_keeps_its_mappings_while_kernels_run_on_other_bytes() {
    const ROUNDS: u32 = 100;
    on_gpu(|cl| {
        let kernel = cl.kernel(ADD_ONE);
        for count in COUNTS {
            let (arena, apart) = (filled(&cl, 2 * count, 0), filled(&cl, count, 0));
            let of_host = [arena.wrapping_add(count) as usize, apart as usize];
            thread::scope(|scope| {
                let cl = cl.with_queue(0);
                scope.spawn(move || {
                    for (round, start) in (0..ROUNDS).flat_map(|round| of_host.map(|start| (round, start as *mut u32)))
                    {
                        while_mapped(&cl, CL_MAP_WRITE, start, count, || {
                            assert_eq!(words_at(start, 64), [round; 64]);
                            set_words(start, 64, round + 1);
                        });
                    }
                });
                (0..ROUNDS).for_each(|_| launch(&kernel, arena, count));
            });
            assert!(holds(&cl, arena, count, ROUNDS));
            assert!(of_host.iter().all(|&start| holds(&cl, start as *mut u32, 64, ROUNDS)));
        }
    });
}

#[test]
fn fine_grained_allocations_need_no_map() {
    in_child(&[("CLIFT_PROFILE", "amd")], || {
        let cl = Cl::new();
        let shared = call!(clSVMAlloc(cl.context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 4 * COUNT, 0)).cast();
        set_words(shared, COUNT, 7);
        launch(&cl.kernel(ADD_ONE), shared, COUNT);
        assert_eq!(words_at(shared, COUNT), [8; COUNT]);
    });
}
