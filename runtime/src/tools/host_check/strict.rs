//! What is legal in a host but suspect: calls that fail, and objects that are never released.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use clift_frontend::checks::CheckLevel;
use clift_report::Kind;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use opencl_sys::CL_DEVICE_NOT_FOUND;

use super::call::Call;
use super::checker;
use super::finding::Mistake;
use crate::{Error, settings};

/// What an object is, and the call that gave the host its first reference.
type Origin = (&'static str, Arc<Call>);

fn is_on() -> bool {
    settings::get().check >= CheckLevel::Strict
}

/// The objects to which the host has references, by their handles.
fn held() -> MutexGuard<'static, HashMap<usize, Origin>> {
    static HELD: PerProcess<Lock<HashMap<usize, Origin>>> = PerProcess::new();
    HELD.get(Lock::default).lock()
}

pub fn call_failed(function: &str, error: &Error) {
    // That is how a platform answers that it has no device of some type.
    if is_on() && error.code != CL_DEVICE_NOT_FOUND {
        let detail = format!("it returns {}: {}", error.code, error.message.lines().next().unwrap_or_default());
        Mistake::new(Kind::FailedCall, format!("failed call of {function}"), &Call::current(), detail).send();
    }
}

/// The host has got its first reference to an object.
pub fn object_given(handle: usize, noun: &'static str) {
    if is_on() {
        checker::expect_end_of_process();
        let call = Call::current();
        held().insert(handle, (noun, call));
    }
}

/// The host has given up its last reference to an object.
pub fn object_released(handle: usize) {
    if is_on() {
        held().remove(&handle);
    }
}

pub(super) fn process_ends() {
    let mut counts = HashMap::<Origin, u64>::new();
    std::mem::take(&mut *held()).into_values().for_each(|origin| *counts.entry(origin).or_default() += 1);
    let mut leaks: Vec<_> = counts.into_iter().collect();
    leaks.sort_by_cached_key(|((noun, call), _)| (call.site(), *noun));
    for ((noun, call), count) in leaks {
        let detail = "the host gets a reference here, and still has one when the process ends".into();
        Mistake::new(Kind::Leak, format!("{noun} never released"), &call, detail).times(count).send();
    }
}
