//! The limits that the device reports can be used to the full, and no further.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Arg, Cl, Local, Object, Owned, Range, check, device, in_child, info};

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
fn arguments_reach_their_limit_in_bytes() {
    let cl = Cl::new();
    let out = cl.zeroed::<u8>(1);
    let run_with_struct = |size: usize| {
        let kernel = cl.kernel(format!(
            "typedef struct {{ uchar bytes[{size}]; }} Large; kernel void k(global uchar *out, Large s) {{ *out = s.bytes[{size} - 1]; }}"
        ));
        check(call!(clSetKernelArg(kernel.raw(), 1, size, vec![9u8; size].as_ptr().cast())));
        kernel.try_run(1, &[&out])
    };
    let room = limit(CL_DEVICE_MAX_PARAMETER_SIZE) - size_of::<cl_mem>();
    assert_eq!((run_with_struct(room), out.read()), (Ok(()), vec![9]));
    assert_eq!(run_with_struct(room + 1), Err(CL_OUT_OF_RESOURCES));
}

#[test]
fn each_kind_of_argument_reaches_its_limit() {
    let cl = Cl::new();
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
    let memory = |raw: Result<cl_mem, cl_int>| Owned::new(Object::Memory, raw.unwrap());
    let image = memory(make!(clCreateImage2D(cl.context(), 0, &mut { format }, 7, 1, 0, null_mut())));
    let pipe = memory(make!(clCreatePipe(cl.context(), 0, 4, 7, null())));
    let sampler = make!(clCreateSampler(cl.context(), CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST)).unwrap();
    let sampler = Owned::new(Object::Sampler, sampler);
    let table = cl.buffer(&[7]);
    let kinds: [(cl_device_info, &str, &str, &dyn Arg); 6] = [
        (CL_DEVICE_MAX_CONSTANT_ARGS, "constant int *", "*last", &table),
        (CL_DEVICE_MAX_READ_IMAGE_ARGS, "read_only image2d_t", "get_image_width(last)", &image),
        (CL_DEVICE_MAX_WRITE_IMAGE_ARGS, "write_only image2d_t", "get_image_width(last)", &image),
        (CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, "read_write image2d_t", "get_image_width(last)", &image),
        (CL_DEVICE_MAX_SAMPLERS, "sampler_t", "7", &sampler),
        (CL_DEVICE_MAX_PIPE_ARGS, "read_only pipe int", "get_pipe_max_packets(last)", &pipe),
    ];
    for (query, ty, seven, argument) in kinds {
        let count = info!(cl_uint, clGetDeviceInfo(device(), query)) as usize;
        let others: String = (1..count).map(|number| format!("{ty} a{number}, ")).collect();
        let source = format!("kernel void k(global int *out, {others}{ty} last) {{ *out = {seven}; }}");
        let out = cl.zeroed::<i32>(1);
        cl.build(source, "-cl-std=CL3.0")
            .only_kernel()
            .run(1, &[vec![&out as &dyn Arg], vec![argument; count]].concat());
        assert_eq!(out.read(), [7], "{ty}");
    }
}

#[test]
fn thousands_of_constant_buffers_have_the_largest_size() {
    const COUNT: usize = 2000;
    in_child(&[], || {
        let cl = Cl::new();
        let size = limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
        let parameters: String = (0..COUNT).map(|number| format!(", constant uchar *c{number}")).collect();
        let sums: String = (0..COUNT).map(|number| format!("sum += c{number}[{size} - 1];\n")).collect();
        let kernel =
            cl.kernel(format!("kernel void k(global ulong *out{parameters}) {{ ulong sum = 0; {sums} *out = sum; }}"));
        let (out, table) = (cl.zeroed::<usize>(1), cl.uninitialized::<u8>(size));
        check(enqueue!(clEnqueueFillBuffer(cl.queue(), table.raw(), [3u8].as_ptr().cast(), 1, size - 1, 1)));
        kernel.run(1, &[vec![&out as &dyn Arg], vec![&table; COUNT]].concat());
        assert_eq!(out.read(), [3 * COUNT]);
    });
}

#[test]
fn program_scope_variables_reach_their_largest_size() {
    let cl = Cl::new();
    let source =
        |size: usize| format!("global uchar big[{size}]; kernel void k(global int *p, ulong at) {{ *p = ++big[at]; }}");
    let size = limit(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    let (kernel, out) = (cl.build(source(size), "-cl-std=CL3.0").only_kernel(), cl.zeroed::<i32>(1));
    (0..2).for_each(|_| kernel.run(1, &[&out, &(size - 1)]));
    assert_eq!(out.read(), [2]);

    let too_large = cl.program(source(size + 1));
    assert_eq!(too_large.try_build("-cl-std=CL3.0"), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(too_large.log().contains("`big` has"), "{}", too_large.log());
}

#[test]
fn on_device_queues_reach_their_limit() {
    let cl = Cl::new();
    let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let most = info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_MAX_ON_DEVICE_QUEUES));
    let mut queues: Vec<_> = (0..most).map(|_| cl.with_queue(flags)).collect();
    assert_eq!(make!(clCreateCommandQueue(cl.context(), device(), flags)), Err(CL_OUT_OF_RESOURCES));
    queues.pop();
    queues.push(cl.with_queue(flags));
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
