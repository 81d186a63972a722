//! What a work-item may ask about its launch.

use crate::spelled::spelled;
use crate::types::Type;

spelled! {
    /// What a work-item may ask about its launch. A dimension, where one applies, is 0 to 2.
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// The size of this work-group, which is smaller at the edge of a non-uniform range.
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        WorkDim = "work_dim",
        /// The kernel's sub-group size.
        SubGroupSize = "sub_group_size",
        /// The linear local id divided by the sub-group size.
        SubGroupId = "sub_group_id",
        /// The work-item's index in its sub-group.
        SubGroupLocalId = "sub_group_local_id",
        /// 1 if [`Op::MulAdd`] is fused on this CPU, else 0.
        HasFma = "has_fma",
        /// Local memory for collectives: 16 bytes for each work-item of the group, and 448 more.
        GroupScratch = "group_scratch",
        /// The work-group's local memory lies from here to `LocalEnd`.
        LocalStart = "local_start",
        LocalEnd = "local_end",
        /// All private memory whose address can be taken lies from here to `PrivateEnd`.
        PrivateStart = "private_start",
        PrivateEnd = "private_end",
        /// The word that the runtime gave with this launch.
        Environment = "environment",
        /// Where the program's global and constant variables lie. For `codegen` alone.
        Data = "data",
        /// Where this thread's counters of coverage lie. For `codegen` alone.
        Counters = "counters",
        /// The private memory of this batch of work-items. For `codegen` alone.
        Frame = "frame",
        /// The work-item's index in its batch. For `codegen` alone.
        Lane = "lane",
        /// The work-items from this batch's first lane to the end of its row. For `codegen` alone.
        LanesLeft = "lanes_left",
    }
}

#[deny(clippy::wildcard_enum_match_arm)]
impl Query {
    pub fn ty(self) -> Type {
        use Query::*;
        match self {
            GroupScratch | LocalStart | LocalEnd | PrivateStart | PrivateEnd | Environment | Data | Frame => Type::Ptr,
            Counters => Type::Ptr,
            GlobalId | LocalId | GroupId | GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups => Type::I64,
            GlobalOffset | WorkDim | SubGroupSize | SubGroupId | SubGroupLocalId | HasFma | Lane | LanesLeft => {
                Type::I64
            }
        }
    }

    /// Whether there is an answer for each dimension.
    pub fn has_dimension(self) -> bool {
        use Query::*;
        match self {
            GlobalId | LocalId | GroupId | GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups | GlobalOffset => {
                true
            }
            WorkDim | SubGroupSize | SubGroupId | SubGroupLocalId | HasFma | GroupScratch | Environment => false,
            LocalStart | LocalEnd | PrivateStart | PrivateEnd | Data | Counters | Frame | Lane | LanesLeft => false,
        }
    }

    /// Whether the query is for `codegen` alone, so that a front end must not make it.
    pub fn is_internal(self) -> bool {
        use Query::*;
        match self {
            Data | Counters | Frame | Lane | LanesLeft => true,
            GlobalId | LocalId | GroupId | GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups | GlobalOffset => {
                false
            }
            WorkDim | SubGroupSize | SubGroupId | SubGroupLocalId | HasFma | GroupScratch | Environment => false,
            LocalStart | LocalEnd | PrivateStart | PrivateEnd => false,
        }
    }
}
