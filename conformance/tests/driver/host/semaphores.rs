//! `cl_khr_semaphore`.

use std::ptr::null;

use super::*;

const BINARY: [u64; 3] = [CL_SEMAPHORE_TYPE_KHR as u64, CL_SEMAPHORE_TYPE_BINARY_KHR as u64, 0];

fn create(cl: &Cl, properties: &[u64]) -> Result<Raw, cl_int> {
    let create = extension!(clCreateSemaphoreWithPropertiesKHR(cl_context, *const u64, *mut cl_int) -> Raw);
    make!(create(cl.context(), properties.as_ptr()))
}

fn signal(cl: &Cl, semaphore: Raw, after: &Owned) -> Owned {
    let signal =
        extension!(clEnqueueSignalSemaphoresKHR(Raw, cl_uint, Waits, *const u64, cl_uint, Waits, Done) -> cl_int);
    event_of(|event| call!(signal(cl.queue(), 1, &semaphore, null(), 1, &after.raw(), event)))
}

fn try_wait(cl: &Cl, semaphore: Raw, event: Done) -> cl_int {
    let wait = extension!(clEnqueueWaitSemaphoresKHR(Raw, cl_uint, Waits, *const u64, cl_uint, Waits, Done) -> cl_int);
    call!(wait(cl.queue(), 1, &semaphore, null(), 0, null(), event))
}

fn payload(semaphore: Raw) -> u64 {
    let ask = extension!(clGetSemaphoreInfoKHR(Raw, cl_uint, usize, *mut c_void, *mut usize) -> cl_int);
    info!(u64, ask(semaphore, CL_SEMAPHORE_PAYLOAD_KHR))
}

#[test]
fn a_wait_ends_as_its_signal_does_whichever_is_enqueued_first() {
    let cl = Cl::new();
    let (other, semaphore) = (cl.with_queue(0), create(&cl, &BINARY).unwrap());
    for (wait_first, ending) in [(false, CL_COMPLETE), (true, CL_COMPLETE), (false, -1), (true, -1)] {
        let gate = user_event(&cl);
        let wait = || event_of(|event| try_wait(&other, semaphore, event));
        let early = wait_first.then(wait);
        let signaled = signal(&cl, semaphore, &gate);
        let waited = early.unwrap_or_else(wait);
        assert_eq!(status(&waited), CL_QUEUED);
        check(call!(clSetUserEventStatus(gate.raw(), ending)));
        assert_eq!(outcome(&waited).signum(), ending);
        assert_eq!((status(&signaled).signum(), payload(semaphore)), (ending, 0));
    }
}

#[test]
fn the_payload_tells_of_a_signal_that_nothing_has_taken() {
    let cl = Cl::new();
    let (semaphore, gate) = (create(&cl, &BINARY).unwrap(), user_event(&cl));
    let signaled = signal(&cl, semaphore, &gate);
    assert_eq!(payload(semaphore), 0);
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!((outcome(&signaled), payload(semaphore)), (CL_COMPLETE, 1));
}

#[test]
fn bad_semaphores_are_refused() {
    let release = extension!(clReleaseSemaphoreKHR(Raw) -> cl_int);
    let export = extension!(clGetSemaphoreHandleForTypeKHR(Raw, Raw, cl_uint, usize, *mut i32, *mut usize) -> cl_int);
    let cl = Cl::new();
    assert_eq!(create(&cl, &[0]), Err(CL_INVALID_VALUE));
    assert_eq!(create(&cl, &[BINARY[0], 7, 0]), Err(CL_INVALID_PROPERTY));
    assert_eq!(create(&cl, &[BINARY[0], 1, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(), 0, 0]), Err(CL_INVALID_DEVICE));
    let semaphore = create(&cl, &BINARY).unwrap();
    let exported = call!(export(semaphore, device(), CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, 4, &mut 0, null_mut()));
    assert_eq!(exported, CL_INVALID_VALUE);
    assert_eq!(try_wait(&Cl::new(), semaphore, null_mut()), CL_INVALID_CONTEXT);
    check(call!(release(semaphore)));
    assert_eq!(try_wait(&cl, semaphore, null_mut()), CL_INVALID_SEMAPHORE_KHR);
}
