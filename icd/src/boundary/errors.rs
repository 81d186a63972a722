//! What every entry point does around its body: catch panics, tell the context's callback, and return a code.
//!
//! Each function here takes the call's name and its first handle, whose context hears of an error.

use std::sync::Arc;

use clift_runtime::tools::trace;
use clift_runtime::{Context, Error, Result, catch_panic, device, settings};
use opencl_sys::{CL_SUCCESS, cl_int};

use super::handles::{self, Handle, Kind};
use super::pointers::Out;

pub fn call<S>(function: &str, subject: Handle<S>, body: impl FnOnce() -> Result<()>) -> cl_int {
    let body = || device::check_has_function(function).and_then(|()| body());
    let outcome = trace::api_call(function, subject.address(), || catch_panic(body));
    outcome.map_or_else(|error| report(function, subject.address(), &error), |()| CL_SUCCESS)
}

/// For a function that returns a value, or the default with an error in `status`.
pub fn produce<S, T: Default>(
    function: &str,
    subject: Handle<S>,
    status: Out<cl_int>,
    body: impl FnOnce() -> Result<T>,
) -> T {
    let mut value = T::default();
    status.set(call(function, subject, || body().map(|produced| value = produced)));
    value
}

/// For a function that makes an object. The host gets the first reference. A terminated context gets no new objects.
pub fn create<S, T: Kind>(
    function: &str,
    subject: Handle<S>,
    status: Out<cl_int>,
    body: impl FnOnce() -> Result<Arc<T>>,
) -> Handle<T> {
    produce(function, subject, status, || {
        let object = body()?;
        object.owner().map_or(Ok(()), Context::check_alive)?;
        Ok(Handle::give(object))
    })
}

#[cold]
fn report(function: &str, subject: usize, error: &Error) -> cl_int {
    clift_runtime::tools::host_check::call_failed(function, error);
    let sentence = match &device::description().profile {
        Some(profile) => format!("{function}: {} (under the profile `{profile}`)", error.message.trim_end()),
        None => format!("{function}: {error}"),
    };
    match handles::any_object(subject).as_ref().and_then(|object| object.owner()) {
        Some(context) => context.report(&sentence),
        None => settings::log(sentence),
    }
    error.code
}
