//! The kinds of operation whose presence in a kernel decides how it is compiled and run.

use clift_ir::{Op, Query, Space};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Constructs: u16 {
        const BARRIER = 1;
        /// A loop that may wait for another work-item of its group.
        const WAITING_WITHIN_GROUP = 1 << 1;
        /// A loop that may wait for another work-group or for the host.
        const WAITING_BEYOND_GROUP = 1 << 2;
        const SUB_GROUP = 1 << 3;
        const GROUP_SCRATCH = 1 << 4;
        /// A query whose answer depends on how the range is cut into groups.
        const GROUP_QUERY = 1 << 5;
        /// Something that differs between lanes even if no argument does.
        const LANES = 1 << 6;
        /// An atomic or volatile read of shared memory, which sees what other work-items do meanwhile.
        const OBSERVING = 1 << 7;
        /// Something by which another thread may learn that earlier stores are done: an atomic or volatile access, a
        /// fence or a call of the driver. A barrier alone is not, since one thread runs the whole group.
        const SYNCHRONIZING = 1 << 8;
        const KEY = 1 << 9;
        /// A load of memory that may change.
        const LOAD = 1 << 10;
        const STORE = 1 << 11;
        /// A count for coverage.
        const COUNT = 1 << 15;
        /// A statement for a debugger.
        const STATEMENT = 1 << 12;
        /// A call of the driver.
        const HOST = 1 << 13;

        /// What makes a batch stop halfway and let others run.
        const SUSPENDING = Self::BARRIER.bits() | Self::WAITING_WITHIN_GROUP.bits();
    }
}

#[deny(clippy::wildcard_enum_match_arm)]
impl Constructs {
    /// What one operation is, leaving aside the function that it may call.
    pub fn of(op: &Op) -> Self {
        let observing = Self::OBSERVING | Self::SYNCHRONIZING | Self::LANES;
        match *op {
            Op::Barrier => Self::BARRIER,
            Op::Key(_) => Self::KEY,
            Op::Ballot(_) | Op::Shuffle(..) => Self::SUB_GROUP | Self::LANES,
            Op::Query(query, _) => Self::of_query(query),
            Op::SlotAddress(_) => Self::LANES,
            Op::Statement { .. } => Self::STATEMENT | Self::LANES,
            Op::Host(..) => Self::HOST | Self::SYNCHRONIZING | Self::LANES,
            Op::Count { .. } => Self::COUNT | Self::LANES,
            Op::Fence => Self::SYNCHRONIZING,
            Op::Atomic { .. } | Op::CompareExchange { .. } => observing,
            Op::Load { access, .. } if access.volatile && access.space != Space::Private => observing | Self::LOAD,
            Op::Load { access, .. } if access.space == Space::Constant => Self::empty(),
            Op::Load { .. } => Self::LOAD,
            Op::Store { access, .. } if access.volatile && matches!(access.space, Space::Global | Space::Generic) => {
                Self::SYNCHRONIZING | Self::STORE
            }
            Op::Store { .. } | Op::StoreNonTemporal { .. } => Self::STORE,
            Op::CopyLanes { .. } => Self::LOAD | Self::STORE,
            Op::Const(_) | Op::Unused | Op::Param(_) | Op::Phi(_) | Op::Part(..) | Op::Call(..) => Self::empty(),
            Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Cast(..) | Op::Select(..) => Self::empty(),
            Op::Fma(..) | Op::MulAdd(..) | Op::Offset(..) | Op::GlobalAddress(_) => Self::empty(),
            Op::Prefetch(_) => Self::empty(),
            Op::Yield | Op::StagingBuffer(_) | Op::Pack(_) | Op::Save { .. } | Op::Restore { .. } => Self::empty(),
        }
    }

    fn of_query(query: Query) -> Self {
        use Query::*;
        match query {
            SubGroupId | SubGroupLocalId => Self::SUB_GROUP | Self::LANES,
            GroupScratch => Self::GROUP_SCRATCH,
            LocalId | GroupId => Self::GROUP_QUERY | Self::LANES,
            LocalSize | EnqueuedLocalSize | NumGroups => Self::GROUP_QUERY,
            GlobalId => Self::LANES,
            GlobalSize | GlobalOffset | WorkDim | SubGroupSize | HasFma | Environment | Counters => Self::empty(),
            LocalStart | LocalEnd | PrivateStart | PrivateEnd | Data | Frame | Lane | LanesLeft => Self::empty(),
        }
    }
}
