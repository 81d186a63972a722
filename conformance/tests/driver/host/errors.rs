//! Bad input gets the specified code and a sentence, and changes nothing.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Local, Range, check, info};

use super::{COUNT_UP, listening_context, run_good_kernel, user_event};

#[test]
fn handles_of_the_wrong_kind_are_refused() {
    let cl = Cl::new();
    let (buffer, event, kernel) = (cl.zeroed::<u32>(4), user_event(&cl), cl.kernel(COUNT_UP));
    assert_eq!(call!(clFinish(cl.context())), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(call!(clRetainDevice(cl.queue())), CL_INVALID_DEVICE);
    assert_eq!(call!(clReleaseMemObject(event.raw())), CL_INVALID_MEM_OBJECT);
    assert_eq!(call!(clWaitForEvents(1, &buffer.raw())), CL_INVALID_EVENT);
    assert_eq!(make!(clCreateKernel(kernel.raw(), c"k".as_ptr())), Err(CL_INVALID_PROGRAM));
    assert_eq!(make!(clCreateUserEvent(cl.device())), Err(CL_INVALID_CONTEXT));
    assert_eq!(
        call!(clEnqueueMarkerWithWaitList(cl.queue(), 1, &kernel.raw(), null_mut())),
        CL_INVALID_EVENT_WAIT_LIST
    );
    for garbage in [0x10, buffer.raw() as usize + 8, usize::MAX] {
        assert_eq!(kernel.try_set_arg(0, &garbage), Err(CL_INVALID_MEM_OBJECT));
    }
    run_good_kernel(&cl);
}

#[test]
fn released_handles_are_refused() {
    // Alone in its process, since other tests' objects would take the slot in time.
    Child::new()
        .run(|| {
            let cl = Cl::new();
            let (buffer, kernel) = (cl.zeroed::<u32>(4), cl.kernel(COUNT_UP));
            kernel.set_args(&[&buffer]);
            let released = buffer.raw();
            drop(buffer);
            let _newer: Vec<_> = (0..100).map(|_| cl.zeroed::<u32>(4)).collect();
            assert_eq!(call!(clRetainMemObject(released)), CL_INVALID_MEM_OBJECT);
            assert_eq!(call!(clReleaseMemObject(released)), CL_INVALID_MEM_OBJECT);
            assert_eq!(kernel.try_run(4, &[]), Err(CL_INVALID_KERNEL_ARGS));
        })
        .assert_success();
}

#[test]
fn an_object_that_others_need_outlives_its_release_but_cannot_be_released_twice() {
    let cl = Cl::new();
    let kernel = cl.kernel(COUNT_UP);
    let program = info!(usize, clGetKernelInfo(kernel.raw(), CL_KERNEL_PROGRAM)) as cl_program;
    assert_eq!(call!(clReleaseProgram(program)), CL_INVALID_PROGRAM);
    check(call!(clRetainProgram(program)));
    drop(kernel);
    assert_eq!(info!(usize, clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS)), 1);
    check(call!(clReleaseProgram(program)));
}

#[test]
fn objects_of_another_context_are_refused() {
    let (cl, other) = (Cl::new(), Cl::new());
    let (buffer, event, kernel) = (other.zeroed::<u32>(4), user_event(&other), other.kernel(COUNT_UP));
    assert_eq!(
        enqueue!(clEnqueueFillBuffer(cl.queue(), buffer.raw(), c"".as_ptr().cast(), 1, 0, 4)),
        CL_INVALID_CONTEXT
    );
    assert_eq!(call!(clEnqueueBarrierWithWaitList(cl.queue(), 1, &event.raw(), null_mut())), CL_INVALID_CONTEXT);
    assert_eq!(enqueue!(clEnqueueTask(cl.queue(), kernel.raw())), CL_INVALID_CONTEXT);
    assert_eq!(cl.kernel(COUNT_UP).try_set_arg(0, &buffer), Err(CL_INVALID_CONTEXT));
}

#[test]
fn sizes_that_wrap_around_are_refused() {
    let cl = Cl::new();
    let (buffer, mut host) = (cl.buffer(&[7u8; 4096]), [0u8; 4096]);
    let (queue, raw, host, back) = (cl.queue(), buffer.raw(), host.as_mut_ptr().cast(), 1024usize.wrapping_neg());
    assert_eq!(make!(clCreateBuffer(cl.context(), 0, usize::MAX, null_mut())), Err(CL_INVALID_BUFFER_SIZE));
    let region = cl_buffer_region { origin: back, size: 2048 };
    let sub_buffer = make!(clCreateSubBuffer(raw, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()));
    assert_eq!(sub_buffer, Err(CL_INVALID_VALUE));
    assert_eq!(enqueue!(clEnqueueWriteBuffer(queue, raw, CL_TRUE, 2048, back, host)), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueFillBuffer(queue, raw, host, 4, back, 2048)), CL_INVALID_VALUE);
    let (origin, region) = ([0usize; 3].as_ptr(), [16usize, 3, 1].as_ptr());
    let rect = enqueue!(clEnqueueWriteBufferRect(queue, raw, CL_TRUE, origin, origin, region, 1 << 63, 0, 0, 0, host));
    assert_eq!(rect, CL_INVALID_VALUE);
    assert!(call!(clSVMAlloc(cl.context(), 0, usize::MAX, 0)).is_null());
    assert_eq!(buffer.read(), [7; 4096]);
}

#[test]
fn launches_are_checked_before_they_run() {
    let cl = Cl::new();
    let buffer = cl.zeroed::<u32>(64);
    let kernel = cl.kernel("kernel void k(global uint *p, local int *a, local int *b) { *p = 1; }");
    assert_eq!(kernel.try_run(1, &[&buffer, &Local(4)]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(kernel.try_run(1, &[&buffer, &Local(1 << 63), &Local(1 << 63)]), Err(CL_OUT_OF_RESOURCES));
    kernel.set_args(&[&buffer, &Local(4), &Local(4)]);
    for (range, code) in [
        (Range::groups(10, 3), CL_INVALID_WORK_GROUP_SIZE),
        (Range::groups(10, 0), CL_INVALID_WORK_GROUP_SIZE),
        (Range::new([128, 128]).local([128, 128]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::groups(1 << 32, 1 << 32), CL_INVALID_WORK_ITEM_SIZE),
        (Range::new([2]).offset([usize::MAX]), CL_INVALID_GLOBAL_OFFSET),
        (Range::new([1 << 32, 1 << 32]), CL_INVALID_GLOBAL_WORK_SIZE),
        (Range::new([1; 4]), CL_INVALID_WORK_DIMENSION),
    ] {
        assert_eq!(kernel.try_run(range.clone(), &[]), Err(code), "{range:?}");
    }
    kernel.run([0, 5], &[]);
    check(enqueue!(clEnqueueNDRangeKernel(cl.queue(), kernel.raw(), 1, null(), null(), null())));
    assert_eq!(buffer.read()[0], 0);
}

#[test]
fn the_callback_and_the_log_get_the_same_sentence() {
    const SENTENCE: &str = "clSetKernelArg: arg_size is 2, but argument 0 (`int n`) of `k` has 4 bytes";
    let outcome = Child::new().env("CLIFT_LOG", "1").run(|| {
        let (cl, heard) = listening_context(&[]);
        assert_eq!(cl.kernel("kernel void k(int n) {}").try_set_arg(0, &0u16), Err(CL_INVALID_ARG_SIZE));
        assert_eq!(heard.try_iter().collect::<Vec<_>>(), [SENTENCE]);
    });
    outcome.assert_success();
    assert_eq!(outcome.stderr, format!("clift: {SENTENCE}\n"));
}
