//! What compiled code is told of the task that it runs.

/// Every field is made of 64-bit words, and none changes while the task runs.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TaskContext {
    /// The address of one word for each argument.
    pub arguments: u64,
    /// The task's group; the first one, if it runs several.
    pub group_id: [u64; 3],
    /// The global id of the task's first work-item.
    pub first_id: [u64; 3],
    /// The task's work-items.
    pub size: [u64; 3],
    pub enqueued_size: [u64; 3],
    pub global_size: [u64; 3],
    pub groups: [u64; 3],
    pub offset: [u64; 3],
    pub dimensions: u64,
    pub group_scratch: u64,
    pub local_start: u64,
    pub local_end: u64,
    /// The frames of the task's batches.
    pub private_start: u64,
    pub private_end: u64,
    pub environment: u64,
    pub data: u64,
    /// The address of this thread's counters of coverage.
    pub counters: u64,
    /// The address of the code's table of host functions.
    pub hosts: u64,
}
