//! Events, which are also the nodes of the graph of commands.
//!
//! An event counts the earlier events that block it, and each of those holds it. Whoever ends the last of them makes it
//! ready. A thread that waits runs the ready commands that it is waiting for, which saves two thread switches.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering};

use clift_system::clock;
use clift_system::sync::Condvar;
use clift_system::sync::Lock;
use opencl_sys::*;
use smallvec::SmallVec;

use crate::command::{Command, Execution, Work};
use crate::queue::Level;
use crate::schedule::{Urgency, callbacks, fitness};
use crate::{Context, Identity, Queue, Result, catch_panic, ensure, error, object_in_context};

pub type Callback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

/// Why one event follows another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// The queue orders them.
    Order,
    /// The host named the earlier one in a wait list, so its failure is passed on.
    Result,
}

/// Follows the statuses in an event's times.
const OWN_END: cl_int = CL_QUEUED + 1;

type Events = SmallVec<[Arc<Event>; 2]>;

pub struct Event {
    identity: Identity,
    queue: Option<Arc<Queue>>,
    context: Arc<Context>,
    kind: cl_command_type,
    /// The command's place in its queue, and whether it follows all that have an earlier one.
    position: u64,
    follows_all: bool,
    status: AtomicI32,
    /// When each status was reached, and then any earlier end of the command's own work, if the queue profiles.
    times: Option<[AtomicU64; 5]>,
    /// Earlier events that have not ended, plus one until the event is fully enqueued.
    blockers: AtomicUsize,
    doomed: AtomicBool,
    has_work: bool,
    state: Lock<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    work: Option<Box<dyn Work>>,
    followers: SmallVec<[(Arc<Event>, Link); 1]>,
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    has_sleepers: bool,
}

object_in_context!(Event);

impl Event {
    fn new(context: Arc<Context>, command: Command, status: cl_int) -> Self {
        Self {
            identity: Identity::default(),
            queue: None,
            context,
            kind: command.kind,
            position: 0,
            follows_all: false,
            status: status.into(),
            times: None,
            blockers: 1.into(),
            doomed: false.into(),
            has_work: command.work.is_some(),
            state: Lock::new(State { work: command.work, ..State::default() }),
            ended: Condvar::default(),
        }
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        let event = Arc::new(Self::new(context, Command::empty(CL_COMMAND_USER), CL_SUBMITTED));
        event.context.note_user_event(&event);
        event
    }

    pub(crate) fn of_command(queue: &Arc<Queue>, command: Command, position: u64, follows_all: bool) -> Arc<Self> {
        let mut event = Self::new(queue.context().clone(), command, CL_QUEUED);
        event.queue = Some(queue.clone());
        event.position = position;
        event.follows_all = follows_all;
        event.times = (queue.flags() & CL_QUEUE_PROFILING_ENABLE != 0).then(Default::default);
        event.stamp(CL_QUEUED, clock::now);
        Arc::new(event)
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        self.queue.as_ref()
    }

    pub fn kind(&self) -> cl_command_type {
        self.kind
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    /// The status, for a host that may ask again and again, and so should not be kept waiting.
    pub fn poll(&self) -> cl_int {
        if let (CL_SUBMITTED, Some(queue)) = (self.status(), &self.queue) {
            queue.flush();
        }
        self.status()
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When the command reached a status.
    pub fn time_of(&self, status: cl_int) -> Result<u64> {
        let Some(times) = &self.times else {
            crate::bail!(CL_PROFILING_INFO_NOT_AVAILABLE, "event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
        };
        ensure!(self.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "event is not complete");
        self.context.check_alive().map_err(|terminated| error!(CL_PROFILING_INFO_NOT_AVAILABLE, "{terminated}"))?;
        Ok(times[status as usize].load(Ordering::Relaxed))
    }

    /// When the command's own work ended, which for a kernel leaves out its children.
    pub fn time_of_own_end(&self) -> Result<u64> {
        self.time_of(OWN_END).and_then(|time| if time == 0 { self.time_of(CL_COMPLETE) } else { Ok(time) })
    }

    pub fn set_user_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(self.queue.is_none(), CL_INVALID_EVENT, "event is not a user event");
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status {status} is neither complete nor an error");
        ensure!(self.blockers.swap(0, Ordering::AcqRel) == 1, CL_INVALID_OPERATION, "event's status was set before");
        let mut unblocked = Events::new();
        self.advance(status, &mut unblocked);
        dispatch(unblocked, Urgency::Soon, |_| false);
        Ok(())
    }

    /// Fails a user event that has no status yet, and so all that waits for it. The host may still set its status.
    pub(crate) fn terminate(self: &Arc<Self>) {
        if self.blockers.load(Ordering::Acquire) == 1 {
            let mut unblocked = Events::new();
            self.advance(CL_CONTEXT_TERMINATED_KHR, &mut unblocked);
            dispatch(unblocked, Urgency::Soon, |_| false);
        }
    }

    /// Calls back once the event has reached a status or failed: at once if it has, and otherwise on our own thread.
    pub fn add_callback(self: &Arc<Self>, awaited: cl_int, callback: Callback) {
        let mut state = self.state.lock();
        let status = self.status();
        if status > awaited {
            return state.callbacks.push((awaited, callback));
        }
        drop(state);
        callback(self, if status < 0 { status } else { awaited });
    }

    pub fn wait_for_all(events: &[Arc<Event>]) -> Result<()> {
        events.iter().for_each(|event| event.wait());
        let failed = events.iter().enumerate().filter(|(_, event)| event.status() < 0);
        // This call's error tells the host, so its queue need not.
        failed.clone().filter_map(|(_, event)| event.queue()).for_each(|queue| _ = queue.take_failure());
        failed.map(|(index, event)| (index, event.status())).next().map_or(Ok(()), |(index, status)| {
            crate::bail!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event {index} ended with status {status}")
        })
    }

    pub(crate) fn follow(self: &Arc<Self>, earlier: &Event, link: Link) {
        let mut state = earlier.state.lock();
        if !earlier.has_ended() {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            state.followers.push((self.clone(), link));
        } else if link == Link::Result && earlier.status() < 0 {
            self.doomed.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn start_when_ready(self: &Arc<Self>) {
        dispatch(self.unblock().into_iter().collect(), Urgency::Soon, |_| false);
    }

    pub(crate) fn start_and_wait(self: &Arc<Self>) {
        let needed = |event: &Event| self.lets_waiter_run(event);
        if let Some(ready) = dispatch(self.unblock().into_iter().collect(), Urgency::Now, needed) {
            ready.run_chain(needed);
        }
        self.wait();
    }

    pub(crate) fn wait(&self) {
        if let Some(queue) = self.queue.as_ref().filter(|_| !self.has_ended()) {
            let needed = |event: &Event| self.lets_waiter_run(event);
            while let Some(ready) = queue.device().engine().claim(needed) {
                ready.run_chain(needed);
                if self.has_ended() {
                    return;
                }
            }
        }
        let may_spin = self.queue.as_ref().is_none_or(|queue| queue.options().throttle != Level::Low);
        if may_spin && clock::spin_until(|| self.has_ended()) {
            return;
        }
        let mut state = self.state.lock();
        while !self.has_ended() {
            state.has_sleepers = true;
            state = self.ended.wait(state);
        }
    }

    /// Whether a thread that waits for this event may run `other`.
    ///
    /// It must be waiting for `other` anyway, since a kernel may spin until this very thread sets a flag. A
    /// sub-device's work stays on its own cores, and a native kernel may expect a thread and a stack of its own.
    fn lets_waiter_run(&self, other: &Event) -> bool {
        let (Some(queue), Some(its_queue)) = (&self.queue, &other.queue) else { return false };
        Arc::ptr_eq(queue, its_queue)
            && (other.position == self.position || self.follows_all && other.position < self.position)
            && queue.device().parent().is_none()
            && !matches!(other.kind, CL_COMMAND_NATIVE_KERNEL | CL_COMMAND_SVM_FREE)
            && fitness::may_run_kernels()
    }

    /// Runs this ready command, then one that it made ready and that `wanted` accepts, and so on.
    pub(crate) fn run_chain(self: Arc<Self>, wanted: impl Fn(&Event) -> bool + Copy) {
        let mut next = Some(self);
        while let Some(event) = next {
            let mut unblocked = Events::new();
            event.run(&mut unblocked);
            next = dispatch(unblocked, Urgency::Now, wanted);
        }
    }

    fn run(self: &Arc<Self>, unblocked: &mut Events) {
        let work = self.state.lock().work.take();
        let status = match (self.context.check_alive(), &self.queue) {
            (Err(terminated), _) => terminated.code,
            (Ok(()), Some(queue)) if !self.doomed.load(Ordering::Relaxed) => {
                self.advance(CL_RUNNING, unblocked);
                work.as_ref().map_or(CL_COMPLETE, |work| self.perform(&**work, queue))
            }
            _ => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        };
        // By the time the host sees the end, the command holds nothing.
        drop(work);
        self.advance(status, unblocked);
    }

    fn perform(&self, work: &dyn Work, queue: &Queue) -> cl_int {
        let execution = Execution::on(queue);
        let outcome = catch_panic(|| work.run(&execution));
        if let Some(time) = execution.restarted.get() {
            self.stamp(CL_RUNNING, || time);
        }
        self.stamp(OWN_END, || execution.own_end.get().unwrap_or(0));
        let Err(error) = outcome else { return CL_COMPLETE };
        let status = error.code;
        queue.note_failure(error);
        status
    }

    fn advance(self: &Arc<Self>, status: cl_int, unblocked: &mut Events) {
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
            let (followers, has_sleepers) = (mem::take(&mut state.followers), state.has_sleepers);
            drop(state);
            if has_sleepers {
                self.ended.notify_all();
            }
            release(followers, status, unblocked);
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

/// A user event that is released unset can never complete, so what follows it fails.
impl Drop for Event {
    fn drop(&mut self) {
        if !self.has_ended() {
            let mut unblocked = Events::new();
            release(mem::take(&mut self.state.lock().followers), CL_INVALID_EVENT, &mut unblocked);
            dispatch(unblocked, Urgency::Now, |_| false);
        }
    }
}

fn release(followers: impl IntoIterator<Item = (Arc<Event>, Link)>, status: cl_int, unblocked: &mut Events) {
    for (follower, link) in followers {
        if link == Link::Result && status < 0 {
            follower.doomed.store(true, Ordering::Relaxed);
        }
        unblocked.extend(follower.unblock());
    }
}

/// Sends unblocked commands to their engines, except one that `wanted` accepts, which the caller must run. Those with
/// nothing to do end here, and may unblock more.
fn dispatch(mut unblocked: Events, urgency: Urgency, wanted: impl Fn(&Event) -> bool) -> Option<Arc<Event>> {
    let mut kept = None;
    while !unblocked.is_empty() {
        for event in mem::take(&mut unblocked) {
            event.advance(CL_SUBMITTED, &mut unblocked);
            match &event.queue {
                Some(queue) if event.has_work && !event.doomed.load(Ordering::Relaxed) => {
                    if kept.is_none() && wanted(&event) {
                        kept = Some(event);
                    } else {
                        queue.device().engine().submit(event.clone(), queue.options().priority, urgency);
                    }
                }
                _ => event.run(&mut unblocked),
            }
        }
    }
    kept
}
