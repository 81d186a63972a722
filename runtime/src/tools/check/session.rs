//! The checks of one run of a launch.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use clift_abi::ConstantPointer;
use clift_abi::check::{
    BARRIER_ROW_WORDS, BARRIER_ROWS, COLOR_PLANE, LaunchHeader, MODE_TIMED, TIME_PLANES, UNWRITTEN_LOCAL,
};
use clift_abi::scratch::{LOCAL_MEMORY_OFFSET, SCRATCH_ALIGN, SCRATCH_PADDING};
use clift_codegen::{LaunchArgument, NdRange};
use clift_frontend::Signature;
use clift_frontend::checks::{Site, Tables, Tracking};
use clift_system::sync::Lock;

use super::KernelChecks;
use super::findings::Findings;
use super::objects::Objects;
use super::order::Order;
use super::shadow::CACHE_LINE;
use super::stamps::Stamps;
use crate::{Context, Memory, Result};

/// The rows that work-items sign at barriers.
const BARRIER_BYTES: usize = (BARRIER_ROWS * BARRIER_ROW_WORDS) as usize * size_of::<u32>();

/// One launch, as far as its checks need to know it.
pub struct CheckedLaunch<'a> {
    pub kernel: &'a KernelChecks,
    pub signature: &'a Signature,
    pub context: &'a Context,
    pub range: &'a NdRange,
    pub values: &'a [LaunchArgument],
    /// Each memory object, with its argument's index.
    pub memories: Vec<(usize, &'a Memory)>,
    /// The bytes from the start of a group's local memory to its end.
    pub local_span: usize,
    pub sub_group_size: u32,
    /// The addresses of the program's global and constant variables.
    pub program_data: Range<u64>,
}

/// What each thread needs before its scratch memory: the marks of its local memory, the rows for barriers, and cells.
#[derive(Clone, Copy, Default)]
pub struct ThreadShadow {
    /// It starts as zeros, and keeps the scratch aligned.
    pub size: usize,
    pub local_marks: Option<LocalMarks>,
}

/// Before each work-group, each byte of local memory gets `mark` at this distance before it.
#[derive(Clone, Copy)]
pub struct LocalMarks {
    pub distance: usize,
    pub mark: u8,
}

/// It must stay in place while the launch runs.
#[repr(C)]
pub struct Session<'a> {
    /// It comes first, so that the pointer by which kernels find it also leads the driver to the session.
    header: LaunchHeader,
    pub(super) launch: CheckedLaunch<'a>,
    pub(super) stamps: Stamps,
    pub(super) objects: Objects,
    pub(super) findings: Lock<Findings>,
    pub(super) order: Lock<Order>,
    /// A work-group has passed more barriers than a record can count.
    pub(super) has_last_epoch: AtomicBool,
    thread_shadow: ThreadShadow,
}

/// Lays out a thread's shadow, and puts the distances into the header.
fn lay_out_thread_shadow(launch: &CheckedLaunch, header: &mut LaunchHeader) -> ThreadShadow {
    let Tracking { races, marks_local_memory, .. } = &launch.kernel.tracking;
    if !(races.has_barriers || races.has_local_cells || *marks_local_memory) {
        return ThreadShadow::default();
    }
    // Marks are used as local memory is, so they need the same room around them.
    let padding = SCRATCH_PADDING as usize;
    let rows_start = (launch.local_span + 2 * padding).next_multiple_of(CACHE_LINE);
    let cells = (launch.local_span >> races.local_shift) + 1;
    // Planes lie an odd number of cache lines apart, so that a cell's words fall into different sets of the cache.
    let plane = (cells * size_of::<u32>()).next_multiple_of(2 * CACHE_LINE) + CACHE_LINE;
    let planes = if races.mode & MODE_TIMED == 0 { TIME_PLANES } else { COLOR_PLANE };
    let cell_bytes = if races.has_local_cells { planes as usize * plane } else { 0 };
    let size = (rows_start + BARRIER_BYTES + cell_bytes).next_multiple_of(SCRATCH_ALIGN);
    let before_local_memory = |offset: usize| size + LOCAL_MEMORY_OFFSET - offset;
    header.local_marks = before_local_memory(padding) as u64;
    header.thread_shadow = before_local_memory(rows_start) as u64;
    header.local_plane = plane as u64;
    let mark = if launch.context.options().zero_memory { 0 } else { UNWRITTEN_LOCAL as u8 };
    ThreadShadow {
        size,
        local_marks: marks_local_memory.then_some(LocalMarks { distance: before_local_memory(padding), mark }),
    }
}

impl<'a> Session<'a> {
    pub fn new(launch: CheckedLaunch<'a>) -> Result<Self> {
        let stamps = Stamps::reserve(launch.range);
        let objects = Objects::new(&launch, stamps)?;
        let mut header = LaunchHeader {
            objects: ConstantPointer::new(objects.rows().as_ptr()),
            first_stamp: stamps.first,
            stamp_count: stamps.count,
            ..LaunchHeader::default()
        };
        let thread_shadow = lay_out_thread_shadow(&launch, &mut header);
        Ok(Self {
            header,
            launch,
            stamps,
            objects,
            findings: Lock::default(),
            order: Lock::default(),
            has_last_epoch: AtomicBool::new(false),
            thread_shadow,
        })
    }

    pub(super) fn tables(&self) -> &'a Tables {
        &self.launch.kernel.program.tables
    }

    pub(super) fn tracking(&self) -> &'a Tracking {
        &self.launch.kernel.tracking
    }

    pub(super) fn site(&self, number: u32) -> Option<&'a Site> {
        self.tables().sites.get(number as usize)
    }

    /// The pointer for the launch's environment. Nothing writes through it.
    pub fn header_pointer(&self) -> *mut LaunchHeader {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn thread_shadow(&self) -> ThreadShadow {
        self.thread_shadow
    }

    /// Whether work-groups may meet in a cell. They must then run one at a time, so that each run finds the same races.
    pub fn groups_share_cells(&self) -> bool {
        self.objects.groups_share_cells
    }

    /// What this launch did not check, and why.
    pub(super) fn gaps(&self) -> impl Iterator<Item = &str> {
        let tracking = self.tracking();
        let has_cells = self.objects.has_cells || tracking.races.has_local_cells;
        let of_launch = [
            (
                tracking.enabled && self.stamps.count == 0,
                "a launch had 2^31 work-items or more, so races in global memory were not looked for",
            ),
            (
                has_cells && self.has_last_epoch.load(Ordering::Relaxed),
                "a work-group passed 65,535 barriers, and races within it were not looked for after that",
            ),
            (
                self.order.lock().has_given_up(),
                "its atomics made too many releases and acquires to follow, so later races in that launch were not looked for",
            ),
            (
                tracking.enabled && self.tables().may_enqueue,
                "its program enqueues blocks, and neither the pointers that they capture nor races between them are checked",
            ),
        ];
        let of_launch = of_launch.into_iter().filter(|&(applies, _)| applies).map(|(_, reason)| reason);
        tracking.gaps.iter().map(String::as_str).chain(self.objects.gaps.iter().copied()).chain(of_launch)
    }
}
