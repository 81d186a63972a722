//! The host hears of a stopped kernel, whichever way it waits and however often it tries again.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Buffer, Child, Cl, Owned, Range, check};

use super::faults::WRITE_AT;
use super::{event_of, outcome, run_good_kernel, status};

const SPOILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// Enqueues a kernel that faults, and does not wait for it.
fn enqueue_fault(cl: &Cl) -> Owned {
    let kernel = cl.kernel(WRITE_AT);
    kernel.set_args(&[&0usize, &0i64]);
    kernel.try_enqueue(&Range::from(1)).unwrap()
}

fn read(cl: &Cl, buffer: &Buffer<i32>) -> cl_int {
    enqueue!(clEnqueueReadBuffer(cl.queue(), buffer.raw(), CL_TRUE, 0, 4, [0i32].as_mut_ptr().cast()))
}

fn write(cl: &Cl, buffer: &Buffer<i32>) -> cl_int {
    enqueue!(clEnqueueWriteBuffer(cl.queue(), buffer.raw(), CL_TRUE, 0, 4, [7i32].as_ptr().cast()))
}

fn map(cl: &Cl, buffer: &Buffer<i32>) -> cl_int {
    let flags = CL_MAP_READ | CL_MAP_WRITE;
    make!(clEnqueueMapBuffer(cl.queue(), buffer.raw(), CL_TRUE, flags, 0, 4, 0, null(), null_mut())).err().unwrap_or(0)
}

fn finish(cl: &Cl, _: &Buffer<i32>) -> cl_int {
    call!(clFinish(cl.queue()))
}

fn marker(cl: &Cl) -> Owned {
    event_of(|event| call!(clEnqueueMarkerWithWaitList(cl.queue(), 0, null(), event)))
}

#[test]
fn every_blocking_call_fails_each_time_until_the_host_launches_again() {
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        for blocking_call in [read, write, map, finish] {
            let cl = Cl::new().with_queue(properties);
            let buffer = cl.zeroed::<i32>(1);
            enqueue_fault(&cl);
            check(call!(clEnqueueBarrier(cl.queue())));
            assert_eq!([(); 5].map(|()| blocking_call(&cl, &buffer)), [CL_OUT_OF_RESOURCES; 5]);
            assert_eq!([read(&cl, &buffer), finish(&cl, &buffer)], [CL_OUT_OF_RESOURCES; 2]);
            run_good_kernel(&cl);
            check(blocking_call(&cl, &buffer));
        }
    }
}

#[test]
fn a_launch_before_the_host_has_heard_hides_nothing() {
    let cl = Cl::new();
    let (buffer, good) = (cl.zeroed::<i32>(1), cl.kernel("kernel void k() {}"));
    enqueue_fault(&cl);
    good.try_enqueue(&Range::from(1)).unwrap();
    assert_eq!(read(&cl, &buffer), CL_OUT_OF_RESOURCES);
}

#[test]
fn new_input_after_the_host_has_heard_starts_afresh() {
    let cl = Cl::new();
    let buffer = cl.zeroed::<i32>(1);
    enqueue_fault(&cl);
    assert_eq!(read(&cl, &buffer), CL_OUT_OF_RESOURCES);
    check(write(&cl, &buffer));
    assert_eq!(buffer.read(), [7]);
}

#[test]
fn a_host_that_only_watches_a_later_event_hears_too() {
    let cl = Cl::new();
    enqueue_fault(&cl);
    let polled = marker(&cl);
    while status(&polled) > CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!([status(&polled), outcome(&marker(&cl))], [SPOILED; 2]);
    run_good_kernel(&cl);
}

#[test]
fn a_queue_that_waited_for_the_failed_one_fails_too() {
    let first = Cl::new();
    let second = first.with_queue(0);
    let buffer = second.zeroed::<i32>(1);
    enqueue_fault(&first);
    check(call!(clEnqueueBarrierWithWaitList(second.queue(), 1, &marker(&first).raw(), null_mut())));
    assert_eq!([read(&second, &buffer), read(&second, &buffer)], [CL_OUT_OF_RESOURCES; 2]);
}

#[test]
fn a_host_that_has_waited_for_the_failed_event_can_read_what_is_left() {
    let cl = Cl::new();
    assert_eq!(outcome(&enqueue_fault(&cl)), CL_OUT_OF_RESOURCES);
    assert_eq!(cl.buffer(&[5]).read(), [5]);
}

#[test]
fn endless_generations_of_children_are_stopped_with_a_sentence() {
    let outcome = Child::new().env("CLIFT_KERNEL_TIMEOUT", "0.2").run(|| {
        let cl = Cl::new();
        let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let _default = cl.with_queue(flags);
        let source = "void again(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ again(); }); }
            kernel void k() { again(); }";
        assert_eq!(cl.build(source, "-cl-std=CL3.0").only_kernel().try_run(1, &[]), Err(CL_OUT_OF_RESOURCES));
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("was stopped: it ran for longer than CLIFT_KERNEL_TIMEOUT"), "{outcome:?}");
}
