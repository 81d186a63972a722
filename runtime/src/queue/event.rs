//! Events, which are also the nodes of the graph of commands.
//!
//! An event counts the earlier events that block it, and each of those holds it. Whoever ends the last of them makes it
//! ready. A thread that waits runs the ready commands that it is waiting for, which saves two thread switches.

use std::collections::HashSet;
use std::mem;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use clift_system::clock;
use clift_system::sync::{Condvar, Lock};
use opencl_sys::*;
use smallvec::SmallVec;

use super::Queue;
use super::late::{self, Ticket};
use crate::command::{Command, CommandId, Execution, Thread, Work};
use crate::context::UserEventMember;
use crate::threads::{Job, Priority, Urgency, callbacks, fitness};
use crate::tools::host_check::{self, Step};
use crate::tools::{observers, trace};
use crate::{Context, Error, Identity, Result, bail, catch_panic, ensure, error, object_in_context};

pub type Callback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

/// Why one event follows another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// The queue orders them.
    Order,
    /// The host named the earlier one in a wait list, so the later one does not run if the earlier one fails.
    WaitList,
}

/// Where a command stands in its queue.
pub(super) struct Slot {
    pub queue: Arc<Queue>,
    pub position: u64,
    /// The command follows all of its queue that have a position below this.
    pub follows_below: u64,
    /// Present if the device runs commands late.
    pub ticket: Option<Ticket>,
}

/// The failure that an event's own goes back to.
struct Cause {
    error: Error,
    /// The word of the queue that holds the failure for the host.
    queue: u64,
}

/// The index that follows the statuses in an event's times.
const OWN_END: cl_int = CL_QUEUED + 1;

type Events = SmallVec<[Arc<Event>; 2]>;

pub struct Event {
    identity: Identity,
    /// Absent for a user event, and for one that stands for a fence.
    slot: Option<Slot>,
    /// Present if the host is checked.
    pub(super) step: Option<Arc<Step>>,
    context: Arc<Context>,
    kind: cl_command_type,
    thread: Thread,
    status: AtomicI32,
    /// When each status was reached, and then any earlier end of the command's own work, if the queue profiles.
    times: Option<[AtomicU64; 5]>,
    /// Earlier events that have not ended, plus one until the event is fully enqueued, and one while it is held back.
    blockers: AtomicUsize,
    /// Set once the event is bound to fail. It has no cause if the host failed a user event, and so knows.
    doom: OnceLock<Option<Arc<Cause>>>,
    state: Lock<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    /// Taken when the command runs.
    command: Option<Command>,
    followers: SmallVec<[(Arc<Event>, Link); 1]>,
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    has_sleepers: bool,
}

object_in_context!(Event);

impl Event {
    fn new(context: Arc<Context>, slot: Option<Slot>, step: Option<Arc<Step>>, command: Command) -> Self {
        let status = if slot.is_some() { CL_QUEUED } else { CL_SUBMITTED };
        let is_profiled = slot.as_ref().is_some_and(|slot| slot.queue.flags() & CL_QUEUE_PROFILING_ENABLE != 0);
        Self {
            identity: Identity::default(),
            slot,
            step,
            context,
            kind: command.kind(),
            thread: command.thread(),
            status: status.into(),
            times: is_profiled.then(Default::default),
            blockers: 1.into(),
            doom: OnceLock::new(),
            state: Lock::new(State { command: Some(command), ..State::default() }),
            ended: Condvar::default(),
        }
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::outside_queues(context, CL_COMMAND_USER)
    }

    /// An event that stands for no command, and ends when its status is set.
    pub(super) fn outside_queues(context: Arc<Context>, kind: cl_command_type) -> Arc<Self> {
        let event = Arc::new(Self::new(context, None, host_check::user_event_made(), Command::empty(kind)));
        event.context.note_user_event(&event);
        event.trace_enqueue(false, &[]);
        event
    }

    pub(super) fn of_command(slot: Slot, step: Option<Arc<Step>>, command: Command) -> Arc<Self> {
        let mut event = Self::new(slot.queue.context().clone(), Some(slot), step, command);
        if event.ticket().is_some() {
            *event.blockers.get_mut() += 1;
        }
        event.stamp(CL_QUEUED, clock::now);
        Arc::new(event)
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        self.slot.as_ref().map(|slot| &slot.queue)
    }

    pub fn kind(&self) -> cl_command_type {
        self.kind
    }

    pub(super) fn ticket(&self) -> Option<Ticket> {
        self.slot.as_ref()?.ticket
    }

    /// Holds the command back no longer, since the host may be about to learn of its end.
    pub(super) fn demand(&self) {
        if let Some(ticket) = self.ticket().filter(|_| self.status() == CL_QUEUED) {
            late::release(ticket);
        }
    }

    pub(super) fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    /// The status, for a host that may ask again and again, and so should not be kept waiting.
    pub fn poll(&self) -> cl_int {
        self.demand();
        if let (CL_SUBMITTED, Some(queue)) = (self.status(), self.queue()) {
            queue.device().runners().hurry();
        }
        let status = self.status_for_host();
        self.tell_host(status);
        status
    }

    /// Notes that the host is about to learn that the event has reached a status.
    fn tell_host(&self, status: cl_int) {
        if status <= CL_COMPLETE {
            self.context.hide_svm_from_host();
        }
        if let Some(step) = self.step.as_ref().filter(|_| status <= CL_RUNNING) {
            step.tell_host(status <= CL_COMPLETE);
        }
    }

    /// The status, which the host is about to learn.
    fn status_for_host(&self) -> cl_int {
        let status = self.status();
        if let Some(slot) = self.slot.as_ref().filter(|_| status < 0) {
            slot.queue.failure.note_seen(slot.position);
        }
        status
    }

    pub(super) fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When the command reached a status.
    pub fn time_of(&self, status: cl_int) -> Result<u64> {
        let Some(times) = &self.times else {
            bail!(CL_PROFILING_INFO_NOT_AVAILABLE, "event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
        };
        ensure!(self.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "event is not complete");
        self.context.check_alive().map_err(|terminated| error!(CL_PROFILING_INFO_NOT_AVAILABLE, "{terminated}"))?;
        self.tell_host(CL_COMPLETE);
        Ok(times[status as usize].load(Ordering::Relaxed))
    }

    /// When the command's own work ended, which for a kernel leaves out its children.
    pub fn time_of_own_end(&self) -> Result<u64> {
        self.time_of(OWN_END).and_then(|time| if time == 0 { self.time_of(CL_COMPLETE) } else { Ok(time) })
    }

    pub fn set_user_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(self.kind == CL_COMMAND_USER, CL_INVALID_EVENT, "event is not a user event");
        self.set_status(status)
    }

    pub(super) fn set_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status {status} is neither complete nor an error");
        ensure!(self.blockers.swap(0, Ordering::AcqRel) == 1, CL_INVALID_OPERATION, "event's status was set before");
        self.end_user_event(status, None);
        Ok(())
    }

    /// `cause` is the event whose end this one passes on, unless the host ends it.
    fn end_user_event(self: &Arc<Self>, status: cl_int, cause: Option<&Event>) {
        self.step.iter().for_each(|step| step.set(cause.and_then(|cause| cause.step.as_ref())));
        let mut unblocked = Events::new();
        self.advance(status, &mut unblocked);
        dispatch(unblocked, Urgency::Soon, |_| false);
    }

    /// Ends a user event of the driver's own as an earlier event has ended.
    pub(super) fn end_like(self: &Arc<Self>, earlier: &Event) {
        if earlier.status() < 0 {
            self.inherit_doom(earlier);
        }
        self.end_user_event(earlier.status(), Some(earlier));
    }

    /// Calls the host back, as [`Event::when_reached`] calls the driver.
    pub fn add_callback(self: &Arc<Self>, awaited: cl_int, callback: Callback) {
        let tell_and_call = move |event: &Arc<Event>, status| {
            event.tell_host(status);
            callback(event, status);
        };
        self.when_reached(awaited, Box::new(tell_and_call));
    }

    /// Calls back once the event has reached a status or failed: at once if it has, and otherwise on our own thread.
    pub(super) fn when_reached(self: &Arc<Self>, awaited: cl_int, callback: Callback) {
        self.demand();
        let mut state = self.state.lock();
        let status = self.status();
        if status > awaited {
            return state.callbacks.push((awaited, callback));
        }
        drop(state);
        callback(self, if status < 0 { status } else { awaited });
    }

    pub fn wait_for_all(events: &[Arc<Event>]) -> Result<()> {
        Self::wait_for_each(events);
        let mut outcome = Ok(());
        for (index, event) in events.iter().enumerate().rev() {
            if let status @ ..0 = event.status_for_host() {
                let code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
                outcome = Err(error!(code, "event {index} ended with status {status}"));
            }
        }
        outcome
    }

    /// Commands that are held back run as they are waited for, so the last goes first. That breaks a program which counts
    /// on an order that it has not asked for.
    pub(super) fn wait_for_each(events: &[Arc<Event>]) {
        events.iter().rev().filter(|event| event.ticket().is_some()).for_each(|event| event.wait());
        events.iter().for_each(|event| event.wait());
    }

    pub(super) fn follow(self: &Arc<Self>, earlier: &Event, link: Link) {
        let mut state = earlier.state.lock();
        if !earlier.has_ended() {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            state.followers.push((self.clone(), link));
        } else if link == Link::WaitList && earlier.status() < 0 {
            self.inherit_doom(earlier);
        }
    }

    /// Whether `user` is a user event that is not set, and this event follows it, however indirectly.
    pub(super) fn awaits_host(&self, user: &Event) -> bool {
        let followers = |event: &Event| Vec::from_iter(event.state.lock().followers.iter().map(|(it, _)| it.clone()));
        let mut pending = if user.kind == CL_COMMAND_USER { followers(user) } else { Vec::new() };
        let mut seen = HashSet::new();
        while let Some(event) = pending.pop() {
            if seen.insert(Arc::as_ptr(&event)) {
                pending.extend(followers(&event));
            }
        }
        seen.contains(&std::ptr::from_ref(self))
    }

    fn inherit_doom(&self, earlier: &Event) {
        self.doom.get_or_init(|| earlier.doom.get().cloned().flatten());
    }

    pub(super) fn start_when_ready(self: &Arc<Self>) {
        dispatch(self.unblock().into_iter().collect(), Urgency::Soon, |_| false);
    }

    pub(super) fn start_and_wait(self: &Arc<Self>) {
        let needed = |event: &Event| self.lets_waiter_run(event);
        if let Some(ready) = dispatch(self.unblock().into_iter().collect(), Urgency::Now, needed) {
            ready.run_chain(needed);
        }
        self.wait();
    }

    pub(super) fn wait(&self) {
        self.demand();
        if let Some(queue) = self.queue() {
            let needed = |event: &Event| self.lets_waiter_run(event);
            while !self.has_ended()
                && let Some(ready) = queue.device().runners().claim(needed)
            {
                ready.run_chain(needed);
            }
        }
        let may_spin = self.queue().is_none_or(|queue| queue.options().throttle != Priority::Low);
        if !(may_spin && clock::spin_until(|| self.has_ended())) {
            let mut state = self.state.lock();
            while !self.has_ended() {
                state.has_sleepers = true;
                state = self.ended.wait(state);
            }
        }
        self.tell_host(CL_COMPLETE);
        if let Some(slot) = &self.slot {
            observers::host_waited(slot.id());
        }
    }

    /// Whether a thread that waits for this event may run `other`.
    ///
    /// It must be waiting for `other` anyway, since a kernel may spin until this very thread sets a flag. A sub-device's
    /// work stays on its own cores.
    fn lets_waiter_run(&self, other: &Event) -> bool {
        let (Some(ours), Some(theirs)) = (&self.slot, &other.slot) else { return false };
        let is_awaited = Arc::ptr_eq(&ours.queue, &theirs.queue)
            && (theirs.position == ours.position || theirs.position < ours.follows_below);
        let is_fit = || match other.thread {
            Thread::Current | Thread::Any => true,
            Thread::FitForKernels => fitness::may_run_kernels(),
            Thread::Runner => false,
        };
        is_awaited && ours.queue.device().parent().is_none() && is_fit()
    }

    /// Runs this ready command, then one that it made ready and that `wanted` accepts, and so on.
    fn run_chain(self: Arc<Self>, wanted: impl Fn(&Event) -> bool + Copy) {
        let mut next = Some(self);
        while let Some(event) = next {
            let mut unblocked = Events::new();
            event.run_and_end(&mut unblocked);
            next = dispatch(unblocked, Urgency::Now, wanted);
        }
    }

    fn run_and_end(self: &Arc<Self>, unblocked: &mut Events) {
        let Some(slot) = &self.slot else { return };
        let command = self.state.lock().command.take();
        self.step.iter().for_each(|step| step.begin());
        let status = if let Err(terminated) = self.context.check_alive() {
            terminated.code
        } else if let Some(cause) = self.doom.get() {
            // A host that only ever waits on this queue must hear of another queue's failure too.
            if let Some(cause) = cause.as_ref().filter(|cause| cause.queue != slot.queue.word()) {
                slot.queue.failure.note(cause.error.clone(), slot.position);
            }
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        } else {
            self.advance(CL_RUNNING, unblocked);
            let outcome = command.as_ref().and_then(Command::work).map_or(Ok(()), |work| self.perform(work, slot));
            self.status_after(outcome, slot)
        };
        // By the time the host sees the end, the command holds nothing.
        drop(command);
        self.step.iter().for_each(|step| step.end());
        self.advance(status, unblocked);
    }

    fn perform(&self, work: &dyn Work, slot: &Slot) -> Result<()> {
        let mut execution = Execution::new(&self.context, slot.queue.device());
        execution.id = Some(slot.id());
        execution.kind = self.kind;
        let outcome = catch_panic(|| observers::run_enqueued(work, &execution, self.step.as_ref()));
        if let Some(time) = execution.time_of_restart() {
            self.stamp(CL_RUNNING, || time);
        }
        self.stamp(OWN_END, || execution.time_of_own_end().unwrap_or(0));
        outcome
    }

    /// A command that has run also fails if it followed one that failed, since its input may be spoiled.
    fn status_after(&self, outcome: Result<()>, slot: &Slot) -> cl_int {
        let (status, error) = match outcome {
            Err(error) => {
                self.context.report(&error.message);
                slot.queue.failure.note(error.clone(), slot.position);
                (error.code, error)
            }
            Ok(()) => match slot.queue.failure.before(slot.follows_below) {
                Some(error) => (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, error),
                None => return CL_COMPLETE,
            },
        };
        self.doom.get_or_init(|| Some(Arc::new(Cause { error, queue: slot.queue.word() })));
        status
    }

    /// A user event has no queue, and its address for a position.
    fn id(&self) -> CommandId {
        self.slot.as_ref().map_or(CommandId { queue: 0, position: std::ptr::from_ref(self).addr() as u64 }, Slot::id)
    }

    pub(super) fn trace_enqueue(&self, is_in_order: bool, wait_list: &[Arc<Event>]) {
        if trace::is_on() {
            trace::enqueued(self.id(), is_in_order, wait_list.iter().map(|earlier| earlier.id()));
        }
    }

    fn advance(self: &Arc<Self>, status: cl_int, unblocked: &mut Events) {
        if status <= CL_COMPLETE && trace::is_on() {
            trace::ended(self.id(), status);
        }
        self.stamp(status.max(CL_COMPLETE), clock::now);
        let mut state = self.state.lock();
        self.status.store(status, Ordering::Release);
        if !state.callbacks.is_empty() {
            for (awaited, callback) in state.callbacks.extract_if(.., |(awaited, _)| status <= *awaited) {
                let event = self.clone();
                callbacks::post(move || callback(&event, if status < 0 { status } else { awaited }));
            }
        }
        if status <= CL_COMPLETE {
            let followers = mem::take(&mut state.followers);
            let has_sleepers = state.has_sleepers;
            drop(state);
            if has_sleepers {
                self.ended.notify_all();
            }
            self.release(followers, status < 0, unblocked);
        }
    }

    fn release(&self, followers: impl IntoIterator<Item = (Arc<Event>, Link)>, failed: bool, unblocked: &mut Events) {
        for (follower, link) in followers {
            if link == Link::WaitList && failed {
                follower.inherit_doom(self);
            }
            unblocked.extend(follower.unblock());
        }
    }

    fn stamp(&self, status: cl_int, time: impl FnOnce() -> u64) {
        if let Some(times) = &self.times {
            times[status as usize].store(time(), Ordering::Relaxed);
        }
    }

    /// Takes away one blocker, and gives the event if that was the last.
    fn unblock(self: &Arc<Self>) -> Option<Arc<Self>> {
        (self.blockers.fetch_sub(1, Ordering::AcqRel) == 1).then(|| self.clone())
    }
}

impl Slot {
    fn id(&self) -> CommandId {
        CommandId { queue: self.queue.word(), position: self.position }
    }
}

impl Job for Event {
    /// A runner goes on with what the command makes ready on the same device.
    fn run(self: Arc<Self>) {
        let device_of = |event: &Event| event.queue().map(|queue| Arc::as_ptr(queue.device()));
        let Some(device) = self.queue().map(|queue| queue.device().clone()) else { return };
        self.run_chain(|event| device_of(event) == Some(Arc::as_ptr(&device)));
    }
}

impl UserEventMember for Event {
    /// The host may still set the event's status afterwards.
    fn terminate(self: Arc<Self>) {
        if self.blockers.load(Ordering::Acquire) == 1 && !self.has_ended() {
            self.end_user_event(CL_CONTEXT_TERMINATED_KHR, None);
        }
    }
}

/// A user event that is released unset can never complete, so what follows it fails.
impl Drop for Event {
    fn drop(&mut self) {
        if !self.has_ended() {
            let followers = mem::take(&mut self.state.lock().followers);
            let mut unblocked = Events::new();
            self.release(followers, true, &mut unblocked);
            dispatch(unblocked, Urgency::Now, |_| false);
        }
    }
}

/// Sends unblocked commands to their devices' runners, except one that `wanted` accepts, which the caller must run. Those
/// with nothing to do end here, and may unblock more.
fn dispatch(mut unblocked: Events, urgency: Urgency, wanted: impl Fn(&Event) -> bool) -> Option<Arc<Event>> {
    let mut kept = None;
    while !unblocked.is_empty() {
        for event in mem::take(&mut unblocked) {
            event.advance(CL_SUBMITTED, &mut unblocked);
            match event.queue() {
                Some(queue) if event.thread != Thread::Current && event.doom.get().is_none() => {
                    if kept.is_none() && wanted(&event) {
                        kept = Some(event);
                    } else {
                        queue.device().runners().submit(event.clone(), queue.options().priority, urgency);
                    }
                }
                _ => event.run_and_end(&mut unblocked),
            }
        }
    }
    kept
}
