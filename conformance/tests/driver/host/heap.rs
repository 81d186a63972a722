//! What buffers and their mappings cost the host.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, check, device, in_child, info};

use super::process::status_field;

#[test]
fn released_small_buffers_give_their_memory_back() {
    const ALIVE: usize = 100 << 20;
    in_child(&[], || {
        let cl = Cl::new();
        let resident = || status_field("/proc/self/status", "RssAnon:") << 10;
        let before = resident();
        for size in [8 << 10, 16 << 10, 32 << 10, 64 << 10] {
            let contents = vec![1u8; size];
            drop(Vec::from_iter((0..ALIVE / size).map(|_| cl.buffer(&contents))));
        }
        assert!(resident() < before + ALIVE, "{before} bytes grew to {}", resident());
    });
}

#[test]
fn small_buffers_that_come_and_go_never_share_bytes() {
    let cl = Cl::new();
    let mut rng = clift_conformance::Rng::new(1);
    let mut alive = Vec::new();
    for number in 0..6000u32 {
        let contents = vec![number; [1, 100, 30_000][rng.below(3)]];
        alive.push((cl.buffer(&contents), contents));
        while alive.len() > 200 - (number % 200) as usize {
            let (buffer, contents) = alive.swap_remove(rng.below(alive.len()));
            assert!(buffer.read() == contents);
        }
    }
}

#[test]
fn very_many_mappings_can_be_alive_and_undone_in_any_order() {
    const COUNT: usize = 100_000;
    let cl = Cl::new();
    let buffer = cl.zeroed::<u8>(COUNT);
    let map_count = || info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)) as usize;
    let map = |index: usize| {
        make!(clEnqueueMapBuffer(cl.queue(), buffer.raw(), CL_TRUE, CL_MAP_READ, index / 2, 1, 0, null(), null_mut()))
    };
    let addresses: Vec<_> = (0..COUNT).map(|index| map(index).unwrap()).collect();
    assert_eq!(map_count(), COUNT);
    let unmap = |address| enqueue!(clEnqueueUnmapMemObject(cl.queue(), buffer.raw(), address));
    addresses.iter().rev().for_each(|&address| check(unmap(address)));
    assert_eq!((map_count(), unmap(addresses[0])), (0, CL_INVALID_VALUE));
}

#[test]
fn checking_mode_takes_the_largest_buffer() {
    in_child(&[("CLIFT_CHECK", "1")], || {
        let cl = Cl::new();
        let buffer = cl.uninitialized::<u8>(info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
        cl.kernel("kernel void k(global uchar *p) { p[get_global_id(0)] = 2; }").run(64, &[&buffer]);
        assert_eq!(buffer.slice(0..64).read(), [2; 64]);
    });
}
