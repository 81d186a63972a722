//! A device with memory of its own moves only what the specification promises.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Buffer, Child, Cl, Object, Owned, check, info};
use libc::{mmap, mprotect};

use super::on_gpu;

pub(super) const COUNT: usize = 1024;
pub(super) const ADD_ONE: &str = "kernel void k(global uint *p) { p[get_global_id(0)] += 1; }";

/// The words at an address that the driver, or a mapping, keeps valid.
pub(super) fn words_at(address: *mut u32, count: usize) -> Vec<u32> {
    // SAFETY: each test passes an address of this many words.
    (0..count).map(|index| unsafe { address.add(index).read_volatile() }).collect()
}

pub(super) fn set_words(address: *mut u32, count: usize, value: u32) {
    // SAFETY: as above.
    (0..count).for_each(|index| unsafe { address.add(index).write_volatile(value) });
}

pub(super) fn is_junk(words: &[u32]) -> bool {
    words.iter().all(|&word| f32::from_bits(word).is_nan())
}

pub(super) fn map(cl: &Cl, buffer: &Buffer<u32>, flags: cl_map_flags, words: std::ops::Range<usize>) -> *mut u32 {
    let (offset, size) = (4 * words.start, 4 * words.len());
    let mapped =
        make!(clEnqueueMapBuffer(cl.queue(), buffer.raw(), CL_TRUE, flags, offset, size, 0, null(), null_mut()));
    mapped.unwrap().cast()
}

pub(super) fn unmap(cl: &Cl, memory: cl_mem, address: *mut u32) {
    check(enqueue!(clEnqueueUnmapMemObject(cl.queue(), memory, address.cast())));
    cl.finish();
}

#[test]
fn new_buffers_and_shared_allocations_hold_junk() {
    on_gpu(|cl| {
        for count in [2, COUNT, 1 << 20] {
            assert!(is_junk(&cl.uninitialized::<u32>(count).read()));
        }
        assert!(cl.uninitialized::<f64>(COUNT).read().iter().all(|number| number.is_nan()));
        let shared = call!(clSVMAlloc(cl.context(), CL_MEM_READ_WRITE, 4 * COUNT, 0));
        check(enqueue!(clEnqueueSVMMap(cl.queue(), CL_TRUE, CL_MAP_READ, shared, 4 * COUNT)));
        assert!(is_junk(&words_at(shared.cast(), COUNT)));
    });
}

#[test]
fn a_host_pointer_is_brought_up_to_date_only_by_a_map() {
    on_gpu(|cl| {
        let host = vec![7u32; COUNT].leak().as_mut_ptr();
        let raw = make!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 4 * COUNT, host.cast())).unwrap();
        let buffer = cl.adopt::<u32>(raw, COUNT);
        set_words(host, COUNT, 100);
        cl.kernel(ADD_ONE).run(COUNT, &[&buffer]);
        assert_eq!(words_at(host, COUNT), [100; COUNT]);

        let second_half = buffer.slice(COUNT / 2..COUNT);
        let middle = host.wrapping_add(COUNT / 2);
        assert_eq!(info!(usize, clGetMemObjectInfo(second_half.raw(), CL_MEM_HOST_PTR)), middle as usize);
        let mapped = map(&cl, &second_half, CL_MAP_READ, 1..3);
        assert_eq!(mapped, middle.wrapping_add(1));
        unmap(&cl, second_half.raw(), mapped);
        assert_eq!(words_at(middle, 4), [100, 8, 8, 100]);
    });
}

#[test]
fn writes_through_a_map_arrive_at_the_unmap_and_only_if_the_map_allows_them() {
    on_gpu(|cl| {
        for (flags, expected) in [(CL_MAP_READ, 1), (CL_MAP_WRITE, 5), (CL_MAP_READ | CL_MAP_WRITE, 5), (0, 5)] {
            let buffer = cl.buffer(&[1u32; 4]);
            let mapped = map(&cl, &buffer, flags, 1..3);
            assert_eq!(words_at(mapped, 2), [1; 2]);
            set_words(mapped, 2, 5);
            assert_eq!(buffer.read(), [1; 4]);
            unmap(&cl, buffer.raw(), mapped);
            assert_eq!(buffer.read(), [1, expected, expected, 1]);
        }
    });
}

#[test]
fn the_unmap_of_a_released_buffer_leaves_the_hosts_memory_alone() {
    on_gpu(|cl| {
        const SIZE: usize = 4 * COUNT;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let host = call!(mmap(null_mut(), SIZE, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0));
        let buffer =
            cl.adopt::<u32>(make!(clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, SIZE, host)).unwrap(), COUNT);
        let mapped = map(&cl, &buffer, CL_MAP_WRITE, 0..COUNT);
        let gate = Owned::new(Object::Event, make!(clCreateUserEvent(cl.context())).unwrap());
        check(call!(clEnqueueUnmapMemObject(cl.queue(), buffer.raw(), mapped.cast(), 1, &gate.raw(), null_mut())));
        drop(buffer);
        assert_eq!(call!(mprotect(host, SIZE, libc::PROT_NONE)), 0);
        check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
        assert_eq!(call!(clFinish(cl.queue())), CL_SUCCESS);
    });
}

#[test]
fn an_invalidating_map_starts_with_junk() {
    on_gpu(|cl| {
        let buffer = cl.buffer(&[1u32; 4]);
        let mapped = map(&cl, &buffer, CL_MAP_WRITE_INVALIDATE_REGION, 1..3);
        assert!(is_junk(&words_at(mapped, 2)));
        set_words(mapped, 2, 5);
        unmap(&cl, buffer.raw(), mapped);
        assert_eq!(buffer.read(), [1, 5, 5, 1]);
    });
}

#[test]
fn a_region_goes_stale_when_its_last_mapping_ends() {
    on_gpu(|cl| {
        let buffer = cl.buffer(&[1u32; COUNT]);
        let part = buffer.slice(0..COUNT / 2);
        let first = map(&cl, &buffer, CL_MAP_READ, 0..8);
        let second = map(&cl, &part, CL_MAP_READ, 0..8);
        unmap(&cl, buffer.raw(), first);
        assert_eq!(words_at(second, 8), [1; 8]);
        unmap(&cl, part.raw(), second);
        assert!(is_junk(&words_at(second, 8)));
        assert_eq!(buffer.read(), [1; COUNT]);
    });
}

#[test]
fn an_image_keeps_the_hosts_pitch_and_leaves_the_gaps_alone() {
    on_gpu(|cl| {
        // The image is 2 by 3 pixels, in rows of 4.
        let host = (0..12u32).collect::<Vec<_>>().leak().as_mut_ptr();
        let mut format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
        let raw =
            make!(clCreateImage2D(cl.context(), CL_MEM_USE_HOST_PTR, &mut format, 2, 3, 16, host.cast::<c_void>()));
        let image = Owned::new(Object::Memory, raw.unwrap());
        set_words(host, 12, 99);

        let (origin, region, mut pitch) = ([0, 1, 0], [2, 2, 1], 0);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        let (queue, image) = (cl.queue(), image.raw());
        let mapped = make!(clEnqueueMapImage(
            queue,
            image,
            CL_TRUE,
            CL_MAP_READ,
            origin,
            region,
            &mut pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ));
        assert_eq!((mapped, pitch), (Ok(host.wrapping_add(4).cast()), 16));
        assert_eq!(words_at(host, 12), [99, 99, 99, 99, 4, 5, 99, 99, 8, 9, 99, 99]);
    });
}

#[test]
fn a_late_command_whose_host_memory_is_gone_fails_and_is_named() {
    // The larger copy is shared among the cores.
    let outcomes = [4 * COUNT, 4 << 20].map(|size| {
        Child::new().env("CLIFT_PROFILE", "gpu").run(|| {
            let cl = Cl::new();
            let buffer = cl.zeroed::<u8>(size);
            let host = call!(mmap(null_mut(), size, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0));
            check(enqueue!(clEnqueueReadBuffer(cl.queue(), buffer.raw(), CL_FALSE, 0, size, host)));
            assert_eq!(call!(clFinish(cl.queue())), CL_OUT_OF_RESOURCES);
        })
    });
    for outcome in outcomes {
        outcome.assert_success();
        let words = "clEnqueueReadBuffer, command 1 of its queue, was stopped: it used the invalid address 0x";
        assert_eq!(outcome.stderr.matches(words).count(), 1, "{outcome:?}");
    }
}
