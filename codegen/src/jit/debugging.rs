//! Runs the batches of a task in the debugging tier.
//!
//! The other tiers cut a kernel at its barriers, which a debugger cannot follow. Here each batch of such a kernel has a stack
//! of its own, and a barrier is a call that returns once the others have caught up. So `next` steps over a barrier, and
//! stays in its work-item. Batches take turns in the same order as in the other tiers.

use std::cell::Cell;
use std::ptr;

use clift_abi::HostFunction;
use corosensei::stack::{STACK_ALIGNMENT, Stack, StackPointer};
use corosensei::{Coroutine, Yielder};

use super::code::LoadedCode;
use crate::analysis::shapes::BatchLayout;
use crate::batch_header::{BatchHeader, BatchState, WorkItem};
use crate::context::TaskContext;
use crate::order::ItemOrder;
use crate::plan::Variant;

/// The stack that a batch has beyond its kernel's frames, for the runner and for the host's signal handlers. Host functions
/// run on the thread's own stack.
const SPARE_STACK: u64 = 64 << 10;

/// Takes the task, the batch's frame, and the position of its first lane.
type BatchFunction = unsafe extern "C" fn(*const TaskContext, *mut BatchHeader, u64, u64, u64);

/// Where this thread stands in a call of a host function.
#[derive(Clone, Copy, PartialEq)]
enum HostCall {
    /// There is none, or no debugger can stop in its caller.
    Unwatched,
    Watched,
    /// The caller is to stop afterwards, and show the work-item with this global id.
    Stopping([u64; 3]),
}

thread_local! {
    static HOST_CALL: Cell<HostCall> = const { Cell::new(HostCall::Unwatched) };
}

/// Whether the caller is a host function, and [`stop_after_host_call`] would stop the kernel that called it.
pub fn can_stop_after_host_call() -> bool {
    HOST_CALL.get() == HostCall::Watched
}

/// Has the kernel raise `SIGTRAP` in this work-item, once the running host function has returned.
pub fn stop_after_host_call(global_id: [u64; 3]) {
    if can_stop_after_host_call() {
        HOST_CALL.set(HostCall::Stopping(global_id));
    }
}

/// What the debugging tier has beside the code that the debugger knows.
pub struct DebuggedVariant {
    /// The chosen work-item, and the copy of the code that the batches without it run.
    pub chosen: Option<([u64; 3], LoadedCode)>,
    /// Where in the code a batch starts.
    pub entry_offset: usize,
    pub order: ItemOrder,
    /// The stack that all functions of the code take together.
    pub stack_use: u64,
}

impl DebuggedVariant {
    /// The memory for one batch that can be suspended.
    pub fn stack_size(&self) -> u64 {
        (self.stack_use + SPARE_STACK + size_of::<Fiber>() as u64).next_multiple_of(STACK_ALIGNMENT as u64)
    }
}

pub struct DebuggedTask<'a> {
    pub debugged: &'a DebuggedVariant,
    pub code: &'a LoadedCode,
    pub variant: Variant,
    pub context: &'a TaskContext,
    pub frame_size: u64,
    /// The start of a stack for each batch, if the kernel suspends them. Each then has a frame too.
    pub stacks: Option<u64>,
}

/// A batch that is ready to start.
#[derive(Clone, Copy)]
struct Batch {
    entry: BatchFunction,
    context: *const TaskContext,
    header: *mut BatchHeader,
    at: [u64; 3],
    lanes: usize,
    /// The debugger knows the code that this batch runs.
    is_watched: bool,
}

/// What [`BatchHeader::runner`] points to.
struct Running<'a> {
    batch: Batch,
    yielder: Option<&'a Yielder<(), BatchState>>,
}

struct BatchStack {
    limit: u64,
    base: u64,
}

// SAFETY: the range is aligned and writable. It has no guard, and needs none: calls form no cycle, so it was sized for the
// deepest of them.
unsafe impl Stack for BatchStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.base as usize).expect("the scratch is not at address zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.limit as usize).expect("the scratch is not at address zero")
    }
}

/// Lies above its stack. It owns nothing else, so a fault may abandon it.
#[repr(align(16))]
struct Fiber {
    coroutine: Coroutine<(), BatchState, (), BatchStack>,
    state: BatchState,
}

impl DebuggedTask<'_> {
    /// # Safety
    /// As for `Launch::run`. The frames and stacks lie in the scratch.
    pub unsafe fn run(&self) {
        let Some(stacks) = self.stacks else {
            // SAFETY: the caller vouches for the frame, which each batch leaves to the next.
            return self.positions().for_each(|at| unsafe { self.prepare(0, at).run(None) });
        };
        let size = self.debugged.stack_size();
        let fiber = |index: u64| (stacks + (index + 1) * size - size_of::<Fiber>() as u64) as *mut Fiber;
        let mut count = 0;
        for at in self.positions() {
            // SAFETY: the caller vouches for a frame and a stack for each batch. The context outlives every batch's run.
            unsafe {
                let batch = self.prepare(count, at);
                let stack = BatchStack { limit: stacks + count * size, base: fiber(count) as u64 };
                let coroutine = Coroutine::with_stack(stack, move |yielder, ()| batch.run(Some(yielder)));
                fiber(count).write(Fiber { coroutine, state: BatchState::Waiting });
            }
            count += 1;
        }

        // While any batch has only yielded, those at a barrier stay there.
        // SAFETY: the fibers were just written, and only one reference to each is alive at a time.
        let fibers = || (0..count).map(|index| unsafe { &mut *fiber(index) });
        let due = || [BatchState::Yielded, BatchState::Waiting].into_iter().find(|&it| fibers().any(|f| f.state == it));
        while let Some(state) = due() {
            for fiber in fibers().filter(|fiber| fiber.state == state) {
                fiber.state = fiber.coroutine.resume(()).as_yield().unwrap_or(BatchState::Finished);
            }
        }
    }

    /// The position of each batch's first lane, in the order of their turns.
    fn positions(&self) -> impl Iterator<Item = [u64; 3]> {
        let size = self.context.size;
        let extents = if self.variant.layout == BatchLayout::Linear { [size.iter().product(), 1, 1] } else { size };
        let (order, width) = (self.debugged.order, self.variant.width);
        let along = move |dimension: usize| {
            let turns = (0..extents[dimension]).step_by(if dimension == 0 { width as usize } else { 1 });
            turns.map(move |turn| order.position(dimension, turn, extents[dimension], width))
        };
        along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
    }

    /// The work-items of the batch at a position. A row's last batch may have fewer than its width.
    fn work_items(&self, at: [u64; 3]) -> impl Iterator<Item = WorkItem> {
        let TaskContext { size, first_id, group_id, .. } = *self.context;
        let is_linear = self.variant.layout == BatchLayout::Linear;
        let row_end = if is_linear { size.iter().product() } else { size[0] };
        (at[0]..row_end.min(at[0] + u64::from(self.variant.width))).map(move |x| {
            let local_id =
                if is_linear { [x % size[0], x / size[0] % size[1], x / size[0] / size[1]] } else { [x, at[1], at[2]] };
            WorkItem { global_id: std::array::from_fn(|d| first_id[d] + local_id[d]), local_id, group_id }
        })
    }

    /// Writes the header of a batch's frame.
    ///
    /// # Safety
    /// The scratch has a frame with this index.
    unsafe fn prepare(&self, index: u64, at: [u64; 3]) -> Batch {
        let (code, chosen_lane) = match &self.debugged.chosen {
            None => (self.code, Some(0)),
            Some((chosen, others)) => {
                let lane = self.work_items(at).position(|item| item.global_id == *chosen);
                (if lane.is_some() { self.code } else { others }, lane)
            }
        };
        let lane = chosen_lane.unwrap_or(0) as u64;
        let header = (self.context.private_start + index * self.frame_size) as *mut BatchHeader;
        let mut lanes = 0;
        // SAFETY: a frame starts with room for the header and its work-items. In this tier the code has that signature.
        let entry = unsafe {
            header.write(BatchHeader {
                shown_lane: lane,
                preferred_lane: lane,
                wants_stop: 0,
                local_start: self.context.local_start,
                suspend,
                call_host,
                runner: ptr::null(),
            });
            for item in self.work_items(at) {
                header.add(1).cast::<WorkItem>().add(lanes).write(item);
                lanes += 1;
            }
            std::mem::transmute::<usize, BatchFunction>(code.addresses().start + self.debugged.entry_offset)
        };
        Batch { entry, context: self.context, header, at, lanes, is_watched: chosen_lane.is_some() }
    }
}

impl Batch {
    /// # Safety
    /// The batch's task is running, and its frame is as `prepare` left it.
    unsafe fn run(self, yielder: Option<&Yielder<(), BatchState>>) {
        let running = Running { batch: self, yielder };
        let [x, y, z] = self.at;
        // SAFETY: `running` outlives the call, which alone reads it.
        unsafe {
            (*self.header).runner = (&raw const running).cast();
            (self.entry)(self.context, self.header, x, y, z);
        }
    }
}

/// # Safety
/// The batch with this header is making the call.
unsafe extern "C" fn suspend(header: *mut BatchHeader, state: BatchState) {
    // SAFETY: `Batch::run` set the pointer.
    let running = unsafe { &*(*header).runner.cast::<Running>() };
    running.yielder.iter().for_each(|yielder| yielder.suspend(state));
}

/// # Safety
/// The batch with this header is making the call, with the arguments that the function takes.
unsafe extern "C" fn call_host(
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    header: *mut BatchHeader,
    function: HostFunction,
) -> u64 {
    // SAFETY: `Batch::run` set the pointer, the task's context is alive, and the frame has an item for each lane.
    unsafe {
        let Running { batch, yielder } = *(*header).runner.cast::<Running>();
        let environment = (*batch.context).environment;
        let call = move || function(environment, a, b, c, d, e);
        let can_stop = batch.is_watched && (*header).wants_stop == 0;
        HOST_CALL.set(if can_stop { HostCall::Watched } else { HostCall::Unwatched });
        let result = yielder.map_or_else(call, |yielder| yielder.on_parent_stack(call));
        if let HostCall::Stopping(global_id) = HOST_CALL.replace(HostCall::Unwatched) {
            let items = std::slice::from_raw_parts(header.add(1).cast::<WorkItem>(), batch.lanes);
            if let Some(lane) = items.iter().position(|item| item.global_id == global_id) {
                (*header).shown_lane = lane as u64;
            }
            (*header).wants_stop = 1;
        }
        result
    }
}
