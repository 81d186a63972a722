//! The host API, and the driver's manners in its host's process.

/// Calls the API with raw arguments.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: each test passes pointers that cover the sizes it gives, and the driver checks handles and sizes.
        unsafe { $function($($argument),*) }
    };
}

/// Enqueues with no wait list or event.
macro_rules! enqueue {
    ($function:ident($($argument:expr),+ $(,)?)) => {
        call!($function($($argument),+, 0, std::ptr::null(), std::ptr::null_mut()))
    };
}

/// Calls a function whose last parameter is its status, and gives a `Result`.
macro_rules! make {
    ($function:ident($($argument:expr),+ $(,)?)) => {
        clift_conformance::try_create(|status| call!($function($($argument),+, status)))
    };
}

/// Looks up an extension's function: `extension!(clName(parameters) -> result)`.
macro_rules! extension {
    ($name:ident($($parameter:ty),* $(,)?) -> $result:ty) => {{
        let name = concat!(stringify!($name), "\0").as_ptr().cast();
        let address = call!(clGetExtensionFunctionAddressForPlatform(clift_conformance::platform(), name));
        assert!(!address.is_null(), "{} is missing", stringify!($name));
        type Function = unsafe extern "C" fn($($parameter),*) -> $result;
        // SAFETY: this is the signature that the extension specifies.
        unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) }
    }};
}

mod command_buffers;
mod device;
mod device_queues;
mod errors;
mod events;
mod faults;
mod heap;
mod immutable;
mod limits;
mod memory;
mod pipes;
mod process;
mod programs;
mod registry;
mod semaphores;
mod stopped;
mod termination;
mod threads;
mod unified_memory;
mod vendors;
mod version_3_1;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Object, Owned, check, device, info};

/// Short names for the parameters of extensions' functions: a handle, a list of them, and a place for one.
type Raw = *mut c_void;
type Waits = *const Raw;
type Done = *mut Raw;

/// Far longer than anything awaited should take, so that a hang fails its test.
const PATIENCE: Duration = Duration::from_secs(60);

const COUNT_UP: &str = "kernel void k(global uint *p) { p[get_global_id(0)] += get_global_id(0) + 1; }";

fn run_good_kernel(cl: &Cl) {
    let numbers = cl.zeroed::<u32>(1000);
    cl.kernel(COUNT_UP).run(1000, &[&numbers]);
    assert_eq!(numbers.read(), (1..=1000).collect::<Vec<_>>());
}

/// A channel whose sender can be a callback's `user_data`. It is never freed, since callbacks may come late.
fn mailbox<T>() -> (*mut c_void, Receiver<T>) {
    let (sender, receiver) = mpsc::channel::<T>();
    (Box::into_raw(Box::new(sender)).cast(), receiver)
}

fn post<T>(mailbox: *mut c_void, message: T) {
    // SAFETY: the callback was registered with a mailbox of this type.
    let _ = unsafe { &*mailbox.cast::<Sender<T>>() }.send(message);
}

/// A context with these properties, and what its callback hears.
fn listening_context(properties: &[cl_context_properties]) -> (Cl, Receiver<String>) {
    extern "C" fn listen(text: *const c_char, _: *const c_void, _: usize, mailbox: *mut c_void) {
        // SAFETY: the driver passes a C string.
        post(mailbox, unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
    }
    let (data, heard) = mailbox();
    let properties = [properties, &[0]].concat();
    let context = make!(clCreateContext(properties.as_ptr(), 1, &device(), Some(listen), data)).unwrap();
    (Cl::in_context(Owned::new(Object::Context, context), 0), heard)
}

fn user_event(cl: &Cl) -> Owned {
    Owned::new(Object::Event, make!(clCreateUserEvent(cl.context())).unwrap())
}

/// The event of a call that is given a place for one.
fn event_of(enqueue: impl FnOnce(*mut cl_event) -> cl_int) -> Owned {
    let mut event = null_mut();
    check(enqueue(&mut event));
    Owned::new(Object::Event, event)
}

fn status(event: &Owned) -> cl_int {
    info!(cl_int, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS))
}

/// Waits for an event, and gives the status that it ended with.
fn outcome(event: &Owned) -> cl_int {
    let waited = call!(clWaitForEvents(1, &event.raw()));
    assert_eq!(waited, if status(event) < 0 { CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST } else { CL_SUCCESS });
    status(event)
}
