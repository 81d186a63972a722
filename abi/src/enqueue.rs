//! Device-side enqueue: what a kernel asks of the driver, and the answers.

use crate::c::{CHeader, constants, enumeration, record};
use crate::pointer::Address;

record! {
    /// It has the layout of OpenCL C's `ndrange_t`.
    pub struct EnqueueRange {
        pub dimensions: u32,
        pub offset: [u64; 3],
        pub global_size: [u64; 3],
        /// Zeros leave the choice to the driver.
        pub local_size: [u64; 3],
    }
}

record! {
    /// A call of `enqueue_kernel` or `enqueue_marker`.
    pub struct EnqueueRequest {
        pub queue: u64,
        /// The number of the block's kernel, counted from one. It is zero for a marker.
        pub block: u64,
        /// The block's literal, which starts with its size in bytes.
        pub literal: Address<u32>,
        /// It is null for a marker.
        pub range: Address<EnqueueRange>,
        pub wait_count: u64,
        /// The events to wait for.
        pub waits: Address<u64>,
        /// It is not zero if the kernel wants an event for the command.
        pub wants_event: u64,
        pub size_count: u64,
        /// The bytes of local memory for each of the block's parameters.
        pub sizes: Address<u64>,
    }
}

enumeration! {
    /// What a kernel may ask about a block.
    pub enum BlockQuery {
        GroupSize,
        PreferredMultiple,
        SubGroupCount,
        SubGroupSize,
    }
}

constants! {
    fn error_codes;
    pub const CLK_ENQUEUE_FAILURE: i64 = -101;
    pub const CLK_INVALID_QUEUE: i64 = -102;
    pub const CLK_INVALID_NDRANGE: i64 = -160;
    pub const CLK_INVALID_EVENT_WAIT_LIST: i64 = -57;
    pub const CLK_DEVICE_QUEUE_FULL: i64 = -161;
    pub const CLK_INVALID_ARG_SIZE: i64 = -51;
    pub const CLK_EVENT_ALLOCATION_FAILURE: i64 = -100;
    pub const CLK_OUT_OF_RESOURCES: i64 = -5;
}

pub(crate) fn header() -> CHeader {
    CHeader::new("enqueue")
        .define::<EnqueueRange>()
        .define::<EnqueueRequest>()
        .define::<BlockQuery>()
        .assert_constants(error_codes())
}
