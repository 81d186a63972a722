//! The limits that the device reports can be used to the full.

use std::ptr::null_mut;

use clift_conformance::sys::*;
use clift_conformance::{Arg, Cl, Local, Range, device, in_child, info};

fn limit(name: cl_device_info) -> usize {
    info!(usize, clGetDeviceInfo(device(), name))
}

#[test]
fn the_largest_group_uses_all_local_memory_along_any_axis() {
    let (cl, items, bytes) = (Cl::new(), limit(CL_DEVICE_MAX_WORK_GROUP_SIZE), limit(CL_DEVICE_LOCAL_MEM_SIZE));
    let (sums, each) = (cl.zeroed::<u32>(items), bytes / 4 / items);
    let kernel = cl.kernel(
        "kernel void k(global uint *sums, local uint *all, uint items, uint each) {
            uint i = get_local_id(0) + get_local_id(1) + get_local_id(2), sum = 0;
            for (uint j = 0; j < each; j++) all[j * items + i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint j = 0; j < each; j++) sum += all[j * items + items - 1 - i];
            sums[i] = sum;
        }",
    );
    for shape in [[items, 1, 1], [1, items, 1], [1, 1, items]] {
        sums.write(&vec![0; items]);
        kernel.run(Range::new(shape).local(shape), &[&sums, &Local(bytes), &(items as u32), &(each as u32)]);
        assert_eq!(sums.read(), (0..items).rev().map(|i| (i * each) as u32).collect::<Vec<_>>());
    }
    assert_eq!(kernel.try_run(1, &[&sums, &Local(bytes + 1)]), Err(CL_OUT_OF_RESOURCES));
}

#[test]
fn arguments_reach_their_limits_in_bytes_and_in_constant_buffers() {
    let cl = Cl::new();
    let buffers = info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_MAX_CONSTANT_ARGS)) as usize;
    let scalars = limit(CL_DEVICE_MAX_PARAMETER_SIZE) / 8 - buffers - 1;
    let last = limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) - 1;
    let (mut parameters, mut sum) = (String::new(), String::new());
    for (kind, index, count) in
        [("constant uchar *c", format!("[{last}]"), buffers), ("ulong s", String::new(), scalars)]
    {
        for number in 0..count {
            parameters += &format!(", {kind}{number}");
            sum += &format!("sum += {}{number}{index};\n", &kind[kind.len() - 1..]);
        }
    }
    let kernel =
        cl.kernel(format!("kernel void k(global ulong *out{parameters}) {{ ulong sum = 0; {sum} *out = sum; }}"));
    let (out, table) = (cl.zeroed::<usize>(1), cl.buffer(&vec![3u8; last + 1]));
    let arguments: Vec<&dyn Arg> = [vec![&out as &dyn Arg], vec![&table; buffers], vec![&1000u64; scalars]].concat();
    kernel.run(1, &arguments);
    assert_eq!(out.read(), [3 * buffers + 1000 * scalars]);
}

#[test]
fn a_program_scope_variable_has_the_largest_size() {
    let (cl, size) = (Cl::new(), limit(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE));
    let source = format!("global uchar big[{size}]; kernel void k(global int *p, ulong at) {{ *p = ++big[at]; }}");
    let (kernel, out) = (cl.build(source, "-cl-std=CL3.0").only_kernel(), cl.zeroed::<i32>(1));
    (0..2).for_each(|_| kernel.run(1, &[&out, &(size - 1)]));
    assert_eq!(out.read(), [2]);
}

#[test]
fn buffers_reach_the_largest_allocation_and_together_the_global_size() {
    in_child(&[], || {
        let (cl, most) = (Cl::new(), limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        let create = |size| make!(clCreateBuffer(cl.context(), 0, size, null_mut()));
        assert_eq!(create(most + 1), Err(CL_INVALID_BUFFER_SIZE));
        let large: Vec<_> =
            (0..limit(CL_DEVICE_GLOBAL_MEM_SIZE) / most).map(|_| cl.uninitialized::<u8>(most)).collect();
        assert_eq!(create(most), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        cl.kernel("kernel void k(global uchar *p, ulong at) { p[at] = 9; }").run(1, &[&large[0], &(most - 1)]);
        assert_eq!(large[0].slice(most - 128..most).read()[127], 9);
    });
}
