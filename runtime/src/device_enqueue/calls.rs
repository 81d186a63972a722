//! The functions that `builtins/library/device_queue.cl` calls.
//!
//! A fault abandons their frames, so they read all that a kernel points to before they take the graph's lock.

use std::sync::Arc;
use std::{array, slice};

use clift_builtins::{Environment, HostFunction};
use clift_codegen::Argument;

use super::Enqueuer;
use super::graph::{Id, Refusal};
use crate::executable::Entry;
use crate::launch::{Arguments, KernelLaunch, Range, Value};

// OpenCL C's `CLK_` error codes.
const ENQUEUE_FAILURE: i64 = -101;
const INVALID_QUEUE: i64 = -102;
const INVALID_NDRANGE: i64 = -160;
const INVALID_EVENT_WAIT_LIST: i64 = -57;
const DEVICE_QUEUE_FULL: i64 = -161;
const INVALID_ARG_SIZE: i64 = -51;
const EVENT_ALLOCATION_FAILURE: i64 = -100;
const OUT_OF_RESOURCES: i64 = -5;

/// `ndrange_t`.
#[repr(C)]
struct KernelRange {
    dimensions: u32,
    offset: [u64; 3],
    global: [u64; 3],
    local: [u64; 3],
}

#[repr(C)]
struct Request<'a> {
    queue: u64,
    /// Of the block's kernel. It is zero for a marker.
    number: u64,
    /// The block's literal, which starts with its size.
    literal: *const u32,
    range: Option<&'a KernelRange>,
    wait_count: usize,
    waits: *const Id,
    wants_event: u64,
    size_count: usize,
    /// The bytes of local memory for each of the block's parameters.
    sizes: *const u64,
}

impl Enqueuer<'_> {
    fn block(&self, number: u64) -> Option<&Arc<Entry>> {
        self.tree.root.blocks.get(number.checked_sub(1)? as usize)
    }

    fn resolve(&self, entry: &Entry, range: Option<&KernelRange>) -> Option<clift_codegen::NdRange> {
        let &KernelRange { dimensions, offset, global, local } = range.filter(|it| (1..=3).contains(&it.dimensions))?;
        let padded =
            |sizes: [u64; 3], unused| array::from_fn(|d| if d < dimensions as usize { sizes[d] } else { unused });
        let local = (local[0] != 0).then(|| padded(local, 1));
        let range = Range { dimensions, offset: padded(offset, 0), global: padded(global, 1), local };
        range.resolve(entry, self.tree.device).ok()
    }

    /// The launch that a request asks for, unless its range is empty, and the size of its block.
    ///
    /// # Safety
    /// The request's literal and sizes can be read.
    unsafe fn work(&self, request: &Request) -> Result<(Option<KernelLaunch>, usize), i64> {
        let entry = self.block(request.number).ok_or(OUT_OF_RESOURCES)?.clone();
        let range = self.resolve(&entry, request.range).ok_or(INVALID_NDRANGE)?;
        // SAFETY: the caller vouches for both, and the literal has its own size.
        let (literal, sizes) = unsafe {
            let literal = slice::from_raw_parts(request.literal.cast::<u8>(), request.literal.read() as usize);
            (literal, self.list(request.sizes, request.size_count).ok_or(INVALID_ARG_SIZE)?)
        };
        if sizes.contains(&0) || sizes.len() + 1 != entry.signature.parameters.len() {
            return Err(INVALID_ARG_SIZE);
        }
        let mut arguments = Arguments::default();
        arguments.push(Value::Plain(Argument::Bytes(literal.into())));
        sizes.into_iter().for_each(|size| arguments.push(Value::Plain(Argument::Local(size))));
        let launch =
            KernelLaunch::new(entry, range, arguments, self.tree.context.limits()).map_err(|_| OUT_OF_RESOURCES)?;
        Ok(((!launch.is_empty()).then_some(launch), literal.len()))
    }

    /// # Safety
    /// All that the request points to can be read.
    unsafe fn enqueue(&self, request: &Request) -> Result<Id, i64> {
        if request.queue == 0 {
            return Err(INVALID_QUEUE);
        }
        // SAFETY: the caller's promise covers both.
        let (work, waits) = unsafe {
            let work = if request.number == 0 { (None, 0) } else { self.work(request)? };
            (work, self.list(request.waits, request.wait_count))
        };
        let waits = waits.filter(|waits| request.number != 0 || !waits.is_empty()).ok_or(INVALID_EVENT_WAIT_LIST)?;
        let added = self.tree.graph.lock().add(self.node, work, &waits, request.wants_event != 0);
        added.map_err(|refusal| match refusal {
            Refusal::WaitList => INVALID_EVENT_WAIT_LIST,
            Refusal::QueueFull => DEVICE_QUEUE_FULL,
            Refusal::NoEvent => EVENT_ALLOCATION_FAILURE,
        })
    }

    /// Copies a list that is null exactly if it is empty.
    ///
    /// # Safety
    /// Unless it is null, `start` has `count` words.
    unsafe fn list(&self, start: *const u64, count: usize) -> Option<Vec<u64>> {
        let sound = start.is_null() == (count == 0) && count <= self.tree.context.limits().device_events as usize;
        // SAFETY: the caller vouches for these words.
        sound.then(|| (0..count).map(|index| unsafe { start.add(index).read_unaligned() }).collect())
    }

    /// Answers the library's `enum question`.
    fn ask(&self, question: u64, number: u64, range: Option<&KernelRange>) -> Option<u64> {
        let entry = self.block(number)?;
        Some(match question {
            0 => entry.max_group_size(),
            1 => entry.facts.preferred_group_multiple.into(),
            2 => entry.sub_group_count(self.resolve(entry, range)?.local.iter().product()),
            _ => entry.facts.sub_group_size.into(),
        })
    }
}

pub fn host_function(name: &str) -> Option<HostFunction> {
    macro_rules! on_enqueuer {
        (|$enqueuer:ident, $a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {{
            unsafe extern "C" fn call(environment: u64, $a: u64, $b: u64, $c: u64, _: u64, _: u64) -> u64 {
                // SAFETY: both stay in place while the launch runs. A launch that enqueues nothing has a null enqueuer.
                let enqueuer = unsafe { ((*(environment as *const Environment)).enqueuer as *const Enqueuer).as_ref() };
                enqueuer.map_or(0, |$enqueuer| $body)
            }
            call
        }};
    }
    Some(match name.strip_prefix("device_queue_")? {
        "default_queue" => on_enqueuer!(|enqueuer, _, _, _| enqueuer.tree.default_queue.unwrap_or(0)),
        "enqueue" => on_enqueuer!(|enqueuer, request, _, _| {
            // SAFETY: the library made the request, and a bad pointer in it faults as it would in the kernel.
            let outcome = unsafe { enqueuer.enqueue(&*(request as *const Request)) };
            outcome
                .unwrap_or_else(|code| if enqueuer.tree.root.detailed_errors { code } else { ENQUEUE_FAILURE } as u64)
        }),
        "ask" => on_enqueuer!(|enqueuer, question, number, range| {
            // SAFETY: the library passes null or clang's copy of the range.
            enqueuer.ask(question, number, unsafe { (range as *const KernelRange).as_ref() }).unwrap_or(0)
        }),
        "new_event" => on_enqueuer!(|enqueuer, _, _, _| enqueuer.tree.graph.lock().new_user_event().unwrap_or(0)),
        "count_event" => {
            on_enqueuer!(|enqueuer, id, change, _| enqueuer.tree.graph.lock().count(id, change as i64).into())
        }
        "set_event" => on_enqueuer!(|enqueuer, id, status, _| {
            enqueuer.tree.graph.lock().set_user_status(id, status as i32);
            0
        }),
        "time_event" => on_enqueuer!(|enqueuer, id, address, _| {
            // SAFETY: the library has just written there, and global memory outlasts the command.
            unsafe { enqueuer.tree.graph.lock().capture(id, address) };
            0
        }),
        _ => return None,
    })
}
