//! `cl_khr_terminate_context`.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Range, check};

use super::faults::SPIN;
use super::{COUNT_UP, event_of, listening_context, outcome, run_good_kernel, status, user_event};

const TERMINABLE: [cl_context_properties; 2] = [CL_CONTEXT_TERMINATE_KHR as _, 1];

fn terminate(cl: &Cl) -> cl_int {
    let terminate = extension!(clTerminateContextKHR(cl_context) -> cl_int);
    call!(terminate(cl.context()))
}

#[test]
fn terminating_a_context_ends_running_and_waiting_commands() {
    let (cl, _) = listening_context(&TERMINABLE);
    let ordinary = Cl::new();
    assert_eq!(terminate(&ordinary), CL_INVALID_OPERATION);

    let (kernel, flag, gate) = (cl.kernel(SPIN), AtomicU32::new(0), user_event(&cl));
    check(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, flag.as_ptr().cast())));
    let running = kernel.try_enqueue(&Range::from(1000)).unwrap();
    let waiting = event_of(|event| call!(clEnqueueTask(cl.queue(), kernel.raw(), 1, &gate.raw(), event)));
    while flag.load(Ordering::SeqCst) == 0 {
        std::thread::yield_now();
    }
    check(terminate(&cl));
    assert_eq!([&running, &waiting].map(outcome), [CL_CONTEXT_TERMINATED_KHR; 2]);
    assert_eq!(kernel.try_run(1, &[]), Err(CL_CONTEXT_TERMINATED_KHR));
    assert_eq!(terminate(&cl), CL_CONTEXT_TERMINATED_KHR);
    run_good_kernel(&ordinary);
}

#[test]
fn the_callback_hears_of_it_and_a_user_event_can_still_be_set_once() {
    let (cl, heard) = listening_context(&TERMINABLE);
    let gate = user_event(&cl);
    check(terminate(&cl));
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["the context was terminated"]);
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!(status(&gate), CL_COMPLETE);
    assert_eq!(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)), CL_INVALID_OPERATION);
}

#[test]
fn nothing_can_be_made_or_enqueued_afterwards() {
    let cl = listening_context(&TERMINABLE).0.with_queue(CL_QUEUE_PROFILING_ENABLE);
    let program = cl.build(COUNT_UP, "");
    let (kernel, buffer, unbuilt) = (program.only_kernel(), cl.zeroed::<u32>(64), cl.program(COUNT_UP));
    let marker = event_of(|event| call!(clEnqueueMarker(cl.queue(), event)));
    cl.finish();
    check(terminate(&cl));

    let region = cl_buffer_region { origin: 0, size: 4 };
    let creations = [
        make!(clCreateBuffer(cl.context(), 0, 4, null_mut())),
        make!(clCreateSubBuffer(buffer.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())),
        make!(clCreateKernel(program.raw(), c"k".as_ptr())),
        make!(clCloneKernel(kernel.raw())),
        make!(clCreateUserEvent(cl.context())),
    ];
    assert_eq!(creations, [Err(CL_CONTEXT_TERMINATED_KHR); 5]);
    let calls = [
        call!(clCreateKernelsInProgram(program.raw(), 1, &mut null_mut(), null_mut())),
        call!(clBuildProgram(unbuilt.raw(), 0, null(), null(), None, null_mut())),
        call!(clEnqueueMarker(cl.queue(), &mut null_mut())),
        call!(clEnqueueBarrier(cl.queue())),
        call!(clEnqueueWaitForEvents(cl.queue(), 1, &mut marker.raw())),
    ];
    assert_eq!(calls, [CL_CONTEXT_TERMINATED_KHR; 5]);
    let profiled = call!(clGetEventProfilingInfo(marker.raw(), CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!(profiled, CL_PROFILING_INFO_NOT_AVAILABLE);
}
