//! Command queues. A queue only decides which earlier commands a new one follows; events do the rest.

mod event;
mod failure;
mod graphics;
mod late;
mod semaphore;
pub mod settle;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use clift_device::CoreFeature;
use clift_system::sync::Lock;
pub use event::{Callback, Event};
use event::{Link, Slot};
use failure::PendingFailure;
use late::{Ticket, Tickets};
use opencl_sys::*;
pub use semaphore::Semaphore;
use smallvec::SmallVec;

use crate::command::{Command, Place};
use crate::context::{QueueMember, queue_word};
use crate::storage::MapFlags;
pub use crate::threads::Priority;
use crate::tools::host_check::{self, QueueSteps};
use crate::{Context, Device, Identity, Result, ensure, object_in_context};

/// The properties that a host queue can have.
pub const HOST_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[derive(Default)]
pub struct QueueOptions {
    pub flags: cl_command_queue_properties,
    /// The property list as the host gave it.
    pub properties: Vec<cl_queue_properties>,
    pub priority: Priority,
    /// At `Low`, threads that wait for the queue sleep at once, without spinning first.
    pub throttle: Priority,
    /// The bytes that were asked for an on-device queue.
    pub size: Option<u64>,
}

pub struct Queue {
    identity: Identity,
    context: Arc<Context>,
    device: Arc<Device>,
    options: QueueOptions,
    flags: AtomicU64,
    order: Lock<Order>,
    failure: PendingFailure,
}

/// The commands that may not have ended. An event that nothing keeps alive has ended.
#[derive(Default)]
struct Order {
    enqueued: u64,
    /// The command that all later ones follow: the last barrier, or in an in-order queue the last command.
    fence: Weak<Event>,
    /// Every later command follows all that have a position below this.
    fenced_below: u64,
    /// Commands that the fence does not cover.
    loose: Vec<Weak<Event>>,
    /// The same order for the checks of the host, which also need the commands that have ended.
    steps: QueueSteps,
}

object_in_context!(Queue);

impl Queue {
    pub fn new(context: Arc<Context>, device: Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        context.check_device(&device)?;
        let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        if options.flags & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT) != on_device {
            check_flags(options.flags)?;
        }
        let most_bytes = context.limits().device_queue_bytes;
        let fits = options.size.is_none_or(|size| size <= most_bytes.into());
        ensure!(fits, CL_INVALID_VALUE, "CL_QUEUE_SIZE is above {most_bytes}");
        let queue = Arc::new(Self {
            identity: Identity::default(),
            context,
            device,
            flags: options.flags.into(),
            options,
            order: Lock::default(),
            failure: PendingFailure::default(),
        });
        if queue.is_on_device() { queue.join_as_device_queue() } else { Ok(queue.join_as_host_queue()) }
    }

    fn join_as_host_queue(self: Arc<Self>) -> Arc<Self> {
        self.context.queues.add(Arc::downgrade(&self) as _);
        settle::note_queue(&self);
        self
    }

    /// Gives the device's default queue instead, if this one asks to be the default and there is one already.
    fn join_as_device_queue(self: Arc<Self>) -> Result<Arc<Self>> {
        // Dropping the queue takes it off the count again.
        let others = self.context.device_queue_count.fetch_add(1, Ordering::Relaxed);
        let wants_default = self.options.flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        if wants_default && let Some(default) = self.device_default() {
            return Ok(default);
        }
        let most = self.context.limits().device_queues;
        ensure!(others < most, CL_OUT_OF_RESOURCES, "the context has {most} on-device queues, which is the limit");
        if !wants_default {
            return Ok(self);
        }
        Ok(downcast(self.context.default_queues.get_or_set(&self.device, &(self.clone() as _))))
    }

    /// The default on-device queue of this queue's context and device.
    pub fn device_default(&self) -> Option<Arc<Self>> {
        self.context.default_queues.get(&self.device).map(downcast)
    }

    pub fn make_device_default(self: &Arc<Self>) {
        self.context.default_queues.set(&self.device, &(self.clone() as _));
    }

    pub fn is_on_device(&self) -> bool {
        self.options.flags & CL_QUEUE_ON_DEVICE != 0
    }

    /// The number by which kernels and tools know this queue.
    pub(crate) fn word(&self) -> u64 {
        queue_word(self)
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn options(&self) -> &QueueOptions {
        &self.options
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Ordering::Relaxed)
    }

    /// OpenCL 1.0's way to change a queue. It returns the flags from before.
    pub fn change_flags(
        &self,
        flags: cl_command_queue_properties,
        enable: bool,
    ) -> Result<cl_command_queue_properties> {
        check_flags(flags)?;
        if flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.wait_until_idle();
        }
        Ok(match enable {
            true => self.flags.fetch_or(flags, Ordering::Relaxed),
            false => self.flags.fetch_and(!flags, Ordering::Relaxed),
        })
    }

    /// The command starts soon after all that it follows has ended, with or without a flush, unless it is held back.
    pub fn enqueue(self: &Arc<Self>, command: Command, waits: &[Arc<Event>]) -> Arc<Event> {
        let event = self.place(command, waits, false);
        event.start_when_ready();
        if event.ticket().is_some() {
            late::keep_within_bounds();
        }
        event
    }

    /// Enqueues a command and waits for it.
    pub fn enqueue_blocking(self: &Arc<Self>, command: Command, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let written = failure::first_write(&command, &self.context);
        let event = self.place(command, waits, true);
        event.start_and_wait();
        self.failure.report(written)?;
        ensure!(event.status() == CL_COMPLETE, event.status(), "an event that the command waited for has failed");
        Ok(event)
    }

    /// Enqueues a map, and gives the mapping's address too.
    pub fn enqueue_map(
        self: &Arc<Self>,
        kind: cl_command_type,
        place: Place,
        flags: MapFlags,
        blocking: bool,
        waits: &[Arc<Event>],
    ) -> Result<(Arc<Event>, usize)> {
        let memory = place.object().cloned();
        let (command, address) = Command::map(kind, &self.context, place, flags)?;
        if !blocking {
            return Ok((self.enqueue(command, waits), address));
        }
        let forget = |_: &_| Command::forget_mapping(&self.context, memory.as_deref(), address);
        Ok((self.enqueue_blocking(command, waits).inspect_err(forget)?, address))
    }

    /// Gives a command its place in the order. It cannot start yet.
    fn place(self: &Arc<Self>, command: Command, waits: &[Arc<Event>], is_blocking: bool) -> Arc<Event> {
        if self.failure.is_set() {
            self.failure.note_enqueued(&command, failure::first_write(&command, &self.context));
        }
        let in_order = self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let is_marker_or_barrier = matches!(command.kind(), CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        let follows_all = in_order || is_marker_or_barrier && waits.is_empty();
        let is_fence = in_order || command.kind() == CL_COMMAND_BARRIER;
        let step = host_check::enqueued(&command, &self.context, is_blocking, in_order);

        let mut order = self.order.lock();
        if let Some(step) = &step {
            waits.iter().filter_map(|earlier| earlier.step.as_ref()).for_each(|earlier| step.follow(earlier));
            order.steps.place(step, follows_all, is_fence);
        }
        order.enqueued += 1;
        let position = order.enqueued;
        let follows_below = if follows_all { position } else { order.fenced_below };
        let ticket = self.device.description().liberties.late_commands.then(Ticket::next);
        let event = Event::of_command(Slot { queue: self.clone(), position, follows_below, ticket }, step, command);
        let mut earlier_tickets = Tickets::new();
        event.trace_enqueue(in_order, waits);
        let mut follow = |earlier: &Event, link| {
            event.follow(earlier, link);
            earlier_tickets.extend(earlier.ticket());
        };
        waits.iter().for_each(|earlier| follow(earlier, Link::WaitList));
        order.fence.upgrade().iter().for_each(|earlier| follow(earlier, Link::Order));
        if follows_all {
            order.loose.drain(..).filter_map(|it| it.upgrade()).for_each(|earlier| follow(&earlier, Link::Order));
        }
        if let Some(ticket) = ticket {
            late::hold(ticket, event.clone(), earlier_tickets);
        }
        if is_fence {
            order.fence = Arc::downgrade(&event);
            order.fenced_below = follows_below;
        } else {
            if order.loose.len() == order.loose.capacity() {
                order.loose.retain(|earlier| earlier.upgrade().is_some_and(|earlier| !earlier.has_ended()));
                let kept = order.loose.len();
                order.loose.reserve(kept);
            }
            order.loose.push(Arc::downgrade(&event));
        }
        event
    }

    /// Starts what is ready now, without the grace in which a thread about to wait could take it.
    pub fn flush(&self) {
        // After a flush, the host may wait for a kernel by watching memory.
        let device = self.device.description();
        let shows_progress = [CoreFeature::FineGrainBufferSvm, CoreFeature::NativeKernels];
        if device.liberties.late_commands && shows_progress.into_iter().any(|feature| device.features.has(feature)) {
            self.pending().iter().for_each(|event| event.demand());
        }
        self.device.runners().hurry();
    }

    /// Commands that may not have ended. Every other such command is one that these follow.
    fn pending(&self) -> SmallVec<[Arc<Event>; 2]> {
        let order = self.order.lock();
        [&order.fence].into_iter().chain(&order.loose).filter_map(Weak::upgrade).collect()
    }

    pub fn finish(&self) -> Result<()> {
        self.wait_until_idle();
        self.failure.report(None)
    }
}

impl QueueMember for Queue {
    fn wait_until_idle(&self) {
        let steps = self.order.lock().steps.clone();
        Event::wait_for_each(&self.pending());
        steps.tell_host();
        self.context.hide_svm_from_host();
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.is_on_device() {
            self.context.device_queue_count.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

fn downcast(member: Arc<dyn QueueMember>) -> Arc<Queue> {
    (member as Arc<dyn Any + Send + Sync>).downcast().expect("only queues are members of that kind")
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !HOST_PROPERTIES == 0, CL_INVALID_VALUE, "properties {flags:#x} has unknown or conflicting bits");
    Ok(())
}
