//! What starts each batch's frame in the debugging tier. The code, its runner and the debugger all read it.

use std::ffi::c_void;

use clift_abi::HostFunction;

/// It is followed by a [`WorkItem`] for each lane.
#[repr(C)]
pub struct BatchHeader {
    /// The lane whose variables the debugger shows. Each statement sets it to an active one.
    pub shown_lane: u64,
    /// The lane to show whenever it is active.
    pub preferred_lane: u64,
    /// Not zero if the code is to stop in the debugger, as soon as it is back in a function of the user's.
    pub wants_stop: u64,
    pub local_start: u64,
    /// Returns when the batch may go on.
    pub suspend: unsafe extern "C" fn(*mut BatchHeader, BatchState),
    /// Calls a host function with these five arguments.
    pub call_host: unsafe extern "C" fn(u64, u64, u64, u64, u64, *mut BatchHeader, HostFunction) -> u64,
    /// What the runner knows of the batch.
    pub runner: *const c_void,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub enum BatchState {
    /// It has not started, or waits at a barrier.
    Waiting,
    /// It is in a loop that may wait for another batch.
    Yielded,
    Finished,
}

/// What a debugger shows as the variable `work_item`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WorkItem {
    pub global_id: [u64; 3],
    pub local_id: [u64; 3],
    pub group_id: [u64; 3],
}

/// The bytes of the header and its work-items.
pub fn header_size(width: u32) -> u64 {
    (size_of::<BatchHeader>() + width as usize * size_of::<WorkItem>()) as u64
}
