//! Command queues. A queue only decides which earlier commands a new one follows; events do the rest.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use clift_system::sync::Lock;
use opencl_sys::*;
use smallvec::SmallVec;

use crate::command::Command;
use crate::device::limits::DEVICE_QUEUE;
use crate::event::Link;
use crate::{Context, Device, Error, Event, Identity, Result, ensure, error, object_in_context};

/// The properties that a host queue can have.
pub const HOST_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Level {
    High,
    #[default]
    Medium,
    Low,
}

#[derive(Default)]
pub struct QueueOptions {
    pub flags: cl_command_queue_properties,
    /// The property list as the host gave it.
    pub properties: Vec<cl_queue_properties>,
    /// Among commands that are ready, those of higher priority start first.
    pub priority: Level,
    /// At `Low`, threads that wait for the queue sleep at once, without spinning first.
    pub throttle: Level,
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
    /// A command's own failure, until a call that waits has told the host.
    unreported: Lock<Option<Error>>,
}

/// The commands that may not have ended. An event that nothing keeps alive has ended.
#[derive(Default)]
struct Order {
    enqueued: u64,
    /// The command that all later ones follow: the last barrier, or in an in-order queue the last command.
    fence: Weak<Event>,
    /// Commands that the fence does not cover.
    loose: Vec<Weak<Event>>,
}

object_in_context!(Queue);

impl Queue {
    pub fn new(context: Arc<Context>, device: Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        context.check_device(&device)?;
        let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        if options.flags & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT) != on_device {
            check_flags(options.flags)?;
        }
        let fits = options.size.is_none_or(|size| size <= DEVICE_QUEUE.into());
        ensure!(fits, CL_INVALID_VALUE, "CL_QUEUE_SIZE is above {DEVICE_QUEUE}");
        let (identity, order, unreported) = Default::default();
        let queue =
            Arc::new(Self { identity, context, device, flags: options.flags.into(), options, order, unreported });
        Ok(queue.context.queues.add(queue.clone()))
    }

    pub fn is_on_device(&self) -> bool {
        self.options.flags & CL_QUEUE_ON_DEVICE != 0
    }

    /// What a kernel has for this queue. On-device queues all behave alike, so it is only ever compared.
    pub fn word(&self) -> u64 {
        std::ptr::from_ref(self) as u64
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
            self.wait_for_all();
        }
        Ok(match enable {
            true => self.flags.fetch_or(flags, Ordering::Relaxed),
            false => self.flags.fetch_and(!flags, Ordering::Relaxed),
        })
    }

    /// The command starts soon after all that it follows has ended, with or without a flush.
    pub fn enqueue(self: &Arc<Self>, command: Command, waits: &[Arc<Event>]) -> Arc<Event> {
        let event = self.place(command, waits);
        event.start_when_ready();
        event
    }

    /// Enqueues a command and waits for it.
    pub fn enqueue_blocking(self: &Arc<Self>, command: Command, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let event = self.place(command, waits);
        event.start_and_wait();
        self.take_failure()?;
        ensure!(event.status() == CL_COMPLETE, event.status(), "an event that the command waited for has failed");
        Ok(event)
    }

    fn place(self: &Arc<Self>, command: Command, waits: &[Arc<Event>]) -> Arc<Event> {
        let in_order = self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let follows_all = in_order || command.is_synchronization() && waits.is_empty();
        let is_fence = in_order || command.kind == CL_COMMAND_BARRIER;

        let mut order = self.order.lock();
        order.enqueued += 1;
        let event = Event::of_command(self, command, order.enqueued, follows_all);
        waits.iter().for_each(|earlier| event.follow(earlier, Link::Result));
        let follow = |earlier: &Weak<Event>| earlier.upgrade().map(|earlier| event.follow(&earlier, Link::Order));
        follow(&order.fence);
        if follows_all {
            order.loose.drain(..).for_each(|earlier| _ = follow(&earlier));
        }
        if is_fence {
            order.fence = Arc::downgrade(&event);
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
        self.device.engine().hurry();
    }

    pub fn finish(&self) -> Result<()> {
        self.wait_for_all();
        self.take_failure()
    }

    pub(crate) fn wait_for_all(&self) {
        let pending: SmallVec<[Arc<Event>; 2]> = {
            let order = self.order.lock();
            [&order.fence].into_iter().chain(&order.loose).filter_map(Weak::upgrade).collect()
        };
        pending.iter().for_each(|event| event.wait());
    }

    pub(crate) fn note_failure(&self, error: Error) {
        self.context.report(&error.message);
        self.unreported.lock().get_or_insert(error);
    }

    /// Most programs never look at a kernel's event. They learn of its failure from their next blocking call.
    pub(crate) fn take_failure(&self) -> Result<()> {
        self.unreported.lock().take().map_or(Ok(()), |failure| Err(error!(failure.code, "a command failed: {failure}")))
    }
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !HOST_PROPERTIES == 0, CL_INVALID_VALUE, "properties {flags:#x} has unknown or conflicting bits");
    Ok(())
}
