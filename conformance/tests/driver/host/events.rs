//! Queues, events, callbacks and profiling.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Barrier, Mutex};
use std::thread;

use clift_conformance::sys::*;
use clift_conformance::{Buffer, Cl, Kernel, Object, Owned, Range, check, in_child, info, try_info};

use super::{COUNT_UP, PATIENCE, event_of, mailbox, outcome, post, status, user_event};

const OUT_OF_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
/// The result shows a launch that was lost, doubled or out of turn.
const FOLD: &str = "kernel void k(global uint *p, uint v) { p[get_global_id(0)] = p[get_global_id(0)] * 31 + v; }";
/// Raises one flag, then spins until the other is up.
const MEET: &str = "kernel void k(volatile global uint *flags, uint mine) {
    atomic_xchg(flags + mine, 1);
    while (!atomic_or(flags + 1 - mine, 0));
}";

fn fold(values: std::ops::Range<u32>) -> u32 {
    values.fold(0u32, |all, value| all.wrapping_mul(31).wrapping_add(value))
}

fn launch_after(cl: &Cl, kernel: &Kernel, waits: &[&Owned]) -> Owned {
    let waits: Vec<_> = waits.iter().map(|event| event.raw()).collect();
    let list = if waits.is_empty() { null() } else { waits.as_ptr() };
    event_of(|event| call!(clEnqueueTask(cl.queue(), kernel.raw(), waits.len() as u32, list, event)))
}

extern "C" fn tell_status(_: cl_event, status: cl_int, mailbox: *mut c_void) {
    post(mailbox, status);
}

#[test]
fn a_long_chain_across_queues_runs_in_order() {
    let cl = Cl::new();
    let (queues, kernel, result) = ([cl.clone(), cl.with_queue(OUT_OF_ORDER)], cl.kernel(FOLD), cl.zeroed::<u32>(1));
    let gate = user_event(&cl);
    let mut last = gate.clone();
    for value in 0..20_000u32 {
        kernel.set_args(&[&result, &value]);
        last = launch_after(&queues[value as usize % 2], &kernel, &[&last]);
    }
    assert_eq!(status(&last), CL_QUEUED);
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!(outcome(&last), CL_COMPLETE);
    assert_eq!(result.read(), [fold(0..20_000)]);
}

#[test]
fn threads_share_a_queue_and_keep_their_own_order() {
    let cl = Cl::new();
    let program = cl.build(FOLD, "");
    let work = || {
        let (kernel, results) = (program.only_kernel(), cl.zeroed::<u32>(300));
        for value in 0..300u32 {
            kernel.set_args(&[&results, &value]);
            kernel.try_enqueue(&Range::from(300)).unwrap();
            if value % 30 == 29 {
                assert_eq!(results.read(), [fold(0..value + 1); 300]);
            }
        }
    };
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
}

#[test]
fn commands_of_an_out_of_order_queue_overlap_even_on_one_core() {
    in_child(&[("CLIFT_THREADS", "1")], || {
        let cl = Cl::new().with_queue(OUT_OF_ORDER);
        let (flags, kernel) = (cl.zeroed::<u32>(2), cl.kernel(MEET));
        for mine in 0..2u32 {
            kernel.set_args(&[&flags, &mine]);
            launch_after(&cl, &kernel, &[]);
        }
        cl.finish();
        assert_eq!(flags.read(), [1, 1]);
    });
}

#[test]
fn a_kernel_starts_unflushed_and_talks_to_the_host_while_other_work_goes_on() {
    let (cl, flags) = (Cl::new().with_queue(OUT_OF_ORDER), [AtomicU32::new(0), AtomicU32::new(0)]);
    let kernel = cl.kernel(MEET);
    check(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, flags.as_ptr().cast())));
    kernel.try_set_arg(1, &0u32).unwrap();
    let spinning = launch_after(&cl, &kernel, &[]);
    super::run_good_kernel(&cl);
    while flags[0].load(Ordering::SeqCst) == 0 {
        thread::yield_now();
    }
    assert_eq!(status(&spinning), CL_RUNNING);
    flags[1].store(1, Ordering::SeqCst);
    assert_eq!(outcome(&spinning), CL_COMPLETE);
}

#[test]
fn a_barrier_holds_back_later_commands_and_a_marker_does_not() {
    let cl = Cl::new().with_queue(OUT_OF_ORDER);
    let (gate, kernel) = (user_event(&cl), cl.kernel("kernel void k(void) {}"));
    let held = launch_after(&cl, &kernel, &[&gate]);
    let marker = event_of(|event| call!(clEnqueueMarker(cl.queue(), event)));
    assert_eq!(outcome(&launch_after(&cl, &kernel, &[])), CL_COMPLETE);
    check(call!(clEnqueueBarrier(cl.queue())));
    let last = launch_after(&cl, &kernel, &[]);
    assert_eq!([&held, &marker, &last].map(status), [CL_QUEUED; 3]);
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!([&last, &held].map(outcome), [CL_COMPLETE; 2]);
    assert_eq!(status(&marker), CL_COMPLETE);
}

fn gated_count(cl: &Cl, gate: &Owned) -> (Buffer<u32>, Kernel, Owned) {
    let (count, kernel) = (cl.zeroed::<u32>(1), cl.kernel(COUNT_UP));
    kernel.set_args(&[&count]);
    let event = launch_after(cl, &kernel, &[gate]);
    (count, kernel, event)
}

#[test]
fn a_failure_passes_along_wait_lists_and_spares_the_rest_of_the_queue() {
    let (cl, (data, told)) = (Cl::new(), mailbox::<cl_int>());
    let gate = user_event(&cl);
    let (count, kernel, first) = gated_count(&cl, &gate);
    let (second, unrelated) = (launch_after(&cl, &kernel, &[&first]), launch_after(&cl, &kernel, &[]));
    check(call!(clSetEventCallback(gate.raw(), CL_COMPLETE, Some(tell_status), data)));
    check(call!(clSetUserEventStatus(gate.raw(), -77)));
    assert_eq!(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(told.recv_timeout(PATIENCE), Ok(-77));
    let failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    assert_eq!([&first, &second, &unrelated].map(outcome), [failed, failed, CL_COMPLETE]);
    let map =
        make!(clEnqueueMapBuffer(cl.queue(), count.raw(), CL_TRUE, CL_MAP_READ, 0, 4, 1, &gate.raw(), null_mut()));
    assert_eq!(map, Err(failed));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(count.raw(), CL_MEM_MAP_COUNT)), 0);
    assert_eq!(count.read(), [1]);
}

#[test]
fn a_user_event_released_unset_fails_what_waits_for_it() {
    let cl = Cl::new();
    let (count, _, event) = gated_count(&cl, &user_event(&cl));
    assert!(outcome(&event) < 0);
    assert_eq!(count.read(), [0]);
}

#[test]
fn a_command_keeps_all_that_it_needs() {
    let cl = Cl::new();
    let (gate, mut result) = (user_event(&cl), 0u32);
    let (count, kernel, launch) = gated_count(&cl, &gate);
    let target = (&raw mut result).cast();
    let read =
        event_of(|event| call!(clEnqueueReadBuffer(cl.queue(), count.raw(), CL_FALSE, 0, 4, target, 0, null(), event)));
    drop((cl, count, kernel, launch));
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!((outcome(&read), result), (CL_COMPLETE, 1));
}

#[test]
fn callbacks_come_in_order_and_never_on_a_thread_that_waits() {
    static HOSTS_LOCK: Mutex<()> = Mutex::new(());
    extern "C" fn tell_under_lock(event: cl_event, status: cl_int, mailbox: *mut c_void) {
        let _guard = HOSTS_LOCK.lock();
        assert!(info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) <= status);
        post(mailbox, status);
    }
    let (cl, (data, told)) = (Cl::new(), mailbox::<cl_int>());
    let gate = user_event(&cl);
    let (_count, _, event) = gated_count(&cl, &gate);
    for awaited in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        check(call!(clSetEventCallback(event.raw(), awaited, Some(tell_under_lock), data)));
    }
    drop(event);
    let guard = HOSTS_LOCK.lock();
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    cl.finish();
    drop(guard);
    assert_eq!([(); 3].map(|()| told.recv_timeout(PATIENCE).unwrap()), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);
}

#[test]
fn a_profile_lies_in_order_between_readings_of_the_timers() {
    let cl = Cl::new().with_queue(CL_QUEUE_PROFILING_ENABLE);
    let (gate, mut before, mut after) = (user_event(&cl), 0, 0);
    check(call!(clGetDeviceAndHostTimer(cl.device(), &mut before, &mut after)));
    let (_count, _, event) = gated_count(&cl, &gate);
    let time = |name| try_info!(cl_ulong, clGetEventProfilingInfo(event.raw(), name)).map(|time| time[0]);
    assert_eq!(time(CL_PROFILING_COMMAND_QUEUED), Err(CL_PROFILING_INFO_NOT_AVAILABLE));
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    cl.finish();
    check(call!(clGetHostTimer(cl.device(), &mut after)));
    let stages = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).map(|name| time(name).unwrap());
    assert!([before].into_iter().chain(stages).chain([after]).is_sorted());
}

#[test]
fn a_native_kernel_gets_a_copy_of_its_arguments_with_buffers_as_pointers() {
    #[repr(C)]
    struct Arguments(u32, *mut u32);
    extern "C" fn store(arguments: *mut c_void) {
        // SAFETY: the arguments are those below, with the buffer's address in place of its handle.
        unsafe {
            let Arguments(value, target) = arguments.cast::<Arguments>().read();
            target.write(value);
        }
    }
    let cl = Cl::new();
    let (buffer, gate) = (cl.zeroed::<u32>(1), user_event(&cl));
    let mut arguments = Arguments(42, null_mut());
    let (block, location) = ((&raw mut arguments).cast(), (&raw const arguments.1).cast());
    let (queue, waits) = (cl.queue(), &gate.raw());
    check(call!(clEnqueueNativeKernel(
        queue,
        Some(store),
        block,
        16,
        1,
        &buffer.raw(),
        &location,
        1,
        waits,
        null_mut()
    )));
    std::hint::black_box(&mut arguments).0 = 0;
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!(buffer.read(), [42]);
}

#[test]
fn queue_hints_are_checked_and_reported_back() {
    let cl = Cl::new();
    let create = |list: &[u64]| make!(clCreateCommandQueueWithProperties(cl.context(), cl.device(), list.as_ptr()));
    let (high, low) = (CL_QUEUE_PRIORITY_HIGH_KHR.into(), CL_QUEUE_THROTTLE_LOW_KHR.into());
    let hints = [CL_QUEUE_PRIORITY_KHR, high, CL_QUEUE_THROTTLE_KHR, low, 0];
    let queue = Owned::new(Object::Queue, create(&hints).unwrap());
    assert_eq!(try_info!(u64, clGetCommandQueueInfo(queue.raw(), CL_QUEUE_PROPERTIES_ARRAY)), Ok(hints.into()));
    assert_eq!(create(&[CL_QUEUE_PRIORITY_KHR, 3, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(create(&[CL_QUEUE_PRIORITY_KHR, high, CL_QUEUE_PRIORITY_KHR, high, 0]), Err(CL_INVALID_VALUE));
}

#[test]
fn of_two_ready_commands_the_one_of_higher_priority_starts_first() {
    /// A device of one compute unit runs this many commands at once.
    const RUNNERS: usize = 4;
    static ARRIVED: Barrier = Barrier::new(RUNNERS + 1);
    static ONE_MAY_LEAVE: Barrier = Barrier::new(2);
    static ORDER: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    extern "C" fn occupy(_: *mut c_void) {
        static FIRST: Mutex<()> = Mutex::new(());
        ARRIVED.wait();
        // All but one stay here for good.
        std::mem::forget(FIRST.lock());
        ONE_MAY_LEAVE.wait();
    }
    extern "C" fn note(priority: *mut c_void) {
        // SAFETY: the arguments are one number.
        ORDER.lock().unwrap().push(unsafe { *priority.cast() });
    }
    in_child(&[("CLIFT_THREADS", "1")], || {
        let cl = Cl::new().with_queue(OUT_OF_ORDER);
        for _ in 0..RUNNERS {
            check(enqueue!(clEnqueueNativeKernel(cl.queue(), Some(occupy), null_mut(), 0, 0, null(), null())));
        }
        ARRIVED.wait();
        let queues = [CL_QUEUE_PRIORITY_LOW_KHR, CL_QUEUE_PRIORITY_HIGH_KHR].map(|mut priority| {
            let list = [CL_QUEUE_PRIORITY_KHR, priority.into(), 0];
            let queue = make!(clCreateCommandQueueWithProperties(cl.context(), cl.device(), list.as_ptr())).unwrap();
            check(enqueue!(clEnqueueNativeKernel(queue, Some(note), (&raw mut priority).cast(), 4, 0, null(), null())));
            queue
        });
        ONE_MAY_LEAVE.wait();
        queues.into_iter().for_each(|queue| check(call!(clFinish(queue))));
        assert_eq!(*ORDER.lock().unwrap(), [CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_LOW_KHR]);
    });
}
