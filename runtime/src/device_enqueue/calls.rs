//! The host functions that `builtins/library/device_queue.cl` calls.
//!
//! A fault abandons their frames, so they read all that a kernel points to before they take the graph's lock.

use std::sync::Arc;
use std::{array, slice};

use clift_abi::enqueue::*;
use clift_abi::{Address, host};
use clift_codegen::LaunchArgument;

use super::Enqueuer;
use super::graph::{Id, Refusal};
use crate::executable::Entry;
use crate::host_functions::{Environment, Implementation};
use crate::launch::{Arguments, KernelLaunch, Range, Value};

/// What a request asks the graph to hold. A marker has neither part.
#[derive(Default)]
struct RequestedWork {
    /// It is absent if the range is empty.
    launch: Option<KernelLaunch>,
    /// The bytes of the block's literal.
    literal_size: usize,
}

impl Enqueuer<'_> {
    fn block(&self, number: u64) -> Option<&Arc<Entry>> {
        self.tree.root.blocks.get(number.checked_sub(1)? as usize)
    }

    fn resolve(&self, entry: &Entry, range: Option<&EnqueueRange>) -> Option<clift_codegen::NdRange> {
        let range = range.filter(|range| (1..=3).contains(&range.dimensions))?;
        let dimensions = range.dimensions;
        let padded =
            |sizes: [u64; 3], unused| array::from_fn(|d| if d < dimensions as usize { sizes[d] } else { unused });
        let local = (range.local_size[0] != 0).then(|| padded(range.local_size, 1));
        let range = Range { dimensions, offset: padded(range.offset, 0), global: padded(range.global_size, 1), local };
        range.resolve(entry, self.tree.device).ok()
    }

    /// # Safety
    /// The request's range, literal and sizes can be read.
    unsafe fn work(&self, request: &EnqueueRequest) -> Result<RequestedWork, i64> {
        let entry = self.block(request.block).ok_or(CLK_OUT_OF_RESOURCES)?.clone();
        // SAFETY: the caller vouches for the range.
        let range = self.resolve(&entry, unsafe { request.range.as_ptr().as_ref() }).ok_or(CLK_INVALID_NDRANGE)?;
        let literal = request.literal.as_ptr();
        // SAFETY: the caller vouches for the literal, which starts with its size.
        let literal = unsafe { slice::from_raw_parts(literal.cast::<u8>(), literal.read() as usize) };
        // SAFETY: the caller vouches for the sizes.
        let sizes = unsafe { self.list(&request.sizes, request.size_count) }.ok_or(CLK_INVALID_ARG_SIZE)?;
        if sizes.contains(&0) || sizes.len() + 1 != entry.signature.parameters.len() {
            return Err(CLK_INVALID_ARG_SIZE);
        }
        let mut arguments = Arguments::default();
        arguments.push(Value::Plain(LaunchArgument::Bytes(literal.into())));
        sizes.into_iter().for_each(|size| arguments.push(Value::Plain(LaunchArgument::Local(size))));
        let launch =
            KernelLaunch::new(entry, range, arguments, self.tree.context.limits()).map_err(|_| CLK_OUT_OF_RESOURCES)?;
        Ok(RequestedWork { launch: (!launch.is_empty()).then_some(launch), literal_size: literal.len() })
    }

    /// # Safety
    /// All that the request points to can be read.
    unsafe fn enqueue(&self, request: &EnqueueRequest) -> Result<Id, i64> {
        if request.queue == 0 {
            return Err(CLK_INVALID_QUEUE);
        }
        let is_marker = request.block == 0;
        // SAFETY: as the caller promises.
        let work = if is_marker { RequestedWork::default() } else { unsafe { self.work(request) }? };
        // SAFETY: as the caller promises.
        let waits = unsafe { self.list(&request.waits, request.wait_count) }.ok_or(CLK_INVALID_EVENT_WAIT_LIST)?;
        if is_marker && waits.is_empty() {
            return Err(CLK_INVALID_EVENT_WAIT_LIST);
        }
        let wants_event = request.wants_event != 0;
        let added = self.tree.graph.lock().add(self.node, work.launch, work.literal_size, &waits, wants_event);
        added.map_err(|refusal| match refusal {
            Refusal::WaitList => CLK_INVALID_EVENT_WAIT_LIST,
            Refusal::QueueFull => CLK_DEVICE_QUEUE_FULL,
            Refusal::NoEvent => CLK_EVENT_ALLOCATION_FAILURE,
        })
    }

    /// Copies a list that is null exactly if it is empty.
    ///
    /// # Safety
    /// Unless it is null, `start` has `count` words.
    unsafe fn list(&self, start: &Address<u64>, count: u64) -> Option<Vec<u64>> {
        let start = start.as_ptr();
        let sound = start.is_null() == (count == 0) && count <= self.tree.context.limits().device_events.into();
        // SAFETY: the caller vouches for these words.
        sound.then(|| (0..count as usize).map(|index| unsafe { start.add(index).read_unaligned() }).collect())
    }

    fn answer(&self, query: u64, block: u64, range: Option<&EnqueueRange>) -> Option<u64> {
        let entry = self.block(block)?;
        Some(match BlockQuery::from_number(query)? {
            BlockQuery::GroupSize => entry.max_group_size(),
            BlockQuery::PreferredMultiple => entry.info.preferred_group_multiple.into(),
            BlockQuery::SubGroupCount => entry.sub_group_count(self.resolve(entry, range)?.local.iter().product()),
            BlockQuery::SubGroupSize => entry.info.sub_group_size.into(),
        })
    }
}

/// A launch that cannot enqueue, such as that of a program's constructors, has none. Its calls all give zero.
fn enqueuer_of(environment: &Environment) -> Option<&Enqueuer<'_>> {
    // SAFETY: the handle is null or from `Enqueuer::run`, whose enqueuer stays in place until the launch has ended.
    unsafe { environment.enqueuer.0.as_ptr().cast::<Enqueuer>().as_ref() }
}

impl Implementation for host::DefaultQueue {
    unsafe fn run(self, environment: &Environment) -> u64 {
        enqueuer_of(environment).and_then(|enqueuer| enqueuer.tree.default_queue).unwrap_or(0)
    }
}

impl Implementation for host::Enqueue {
    unsafe fn run(self, environment: &Environment) -> i64 {
        let Some(enqueuer) = enqueuer_of(environment) else { return 0 };
        // SAFETY: the library made the request, and a bad pointer in it faults as it would in the kernel.
        match unsafe { enqueuer.enqueue(&*self.request.as_ptr()) } {
            Ok(event) => event as i64,
            Err(code) if enqueuer.tree.root.detailed_errors => code,
            Err(_) => CLK_ENQUEUE_FAILURE,
        }
    }
}

impl Implementation for host::QueryBlock {
    unsafe fn run(self, environment: &Environment) -> u64 {
        let Some(enqueuer) = enqueuer_of(environment) else { return 0 };
        // SAFETY: the library passes null or clang's copy of the range.
        let range = unsafe { self.range.as_ptr().as_ref() };
        enqueuer.answer(self.query, self.block, range).unwrap_or(0)
    }
}

impl Implementation for host::NewEvent {
    unsafe fn run(self, environment: &Environment) -> u64 {
        let Some(enqueuer) = enqueuer_of(environment) else { return 0 };
        enqueuer.tree.graph.lock().new_user_event().unwrap_or(0)
    }
}

impl Implementation for host::CountEvent {
    unsafe fn run(self, environment: &Environment) -> bool {
        let Some(enqueuer) = enqueuer_of(environment) else { return false };
        enqueuer.tree.graph.lock().count(self.event, self.change)
    }
}

impl Implementation for host::SetEvent {
    unsafe fn run(self, environment: &Environment) {
        let Some(enqueuer) = enqueuer_of(environment) else { return };
        enqueuer.tree.graph.lock().set_user_status(self.event, self.status as i32);
    }
}

impl Implementation for host::TimeEvent {
    unsafe fn run(self, environment: &Environment) {
        let Some(enqueuer) = enqueuer_of(environment) else { return };
        // SAFETY: the library has just written there, and global memory outlasts the command.
        unsafe { enqueuer.tree.graph.lock().capture(self.event, self.times.as_ptr() as u64) };
    }
}
