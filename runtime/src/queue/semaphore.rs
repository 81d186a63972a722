//! Binary semaphores. Signals and waits pair off in the order of their enqueueing, and a wait follows its signal's event.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clift_system::sync::Lock;
use opencl_sys::*;

use super::{Event, Queue};
use crate::command::{Activity, Command, Effect, Execution, Thread, Work};
use crate::tools::host_check::Step;
use crate::{Context, Device, Identity, Result, ensure, object_in_context};

pub struct Semaphore {
    identity: Identity,
    context: Arc<Context>,
    pub device: Arc<Device>,
    /// The property list as the host gave it.
    pub properties: Vec<u64>,
    signaled: Arc<AtomicBool>,
    unpaired: Lock<Unpaired>,
    /// A host that finds the semaphore signaled knows that all which this follows has ended.
    last_signal: Lock<Option<Arc<Step>>>,
}

/// One of these lists is empty.
#[derive(Default)]
struct Unpaired {
    signals: VecDeque<Arc<Event>>,
    /// For each wait that came before its signal, a user event that holds it back.
    gates: VecDeque<Arc<Event>>,
}

object_in_context!(Semaphore);

impl Semaphore {
    pub fn new(context: Arc<Context>, device: Arc<Device>, properties: Vec<u64>) -> Result<Arc<Self>> {
        context.check_device(&device)?;
        Ok(Arc::new(Self {
            identity: Identity::default(),
            context,
            device,
            properties,
            signaled: Arc::default(),
            unpaired: Lock::default(),
            last_signal: Lock::default(),
        }))
    }

    pub fn is_signaled(&self) -> bool {
        let is_signaled = self.signaled.load(Ordering::Acquire);
        if let Some(signal) = self.last_signal.lock().clone().filter(|_| is_signaled) {
            signal.tell_host(false);
        }
        is_signaled
    }

    pub fn enqueue_signal(queue: &Arc<Queue>, all: &[Arc<Self>], waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let signal = queue.enqueue(Self::command(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, queue, all, waits)?, waits);
        for semaphore in all {
            semaphore.last_signal.lock().clone_from(&signal.step);
            let mut unpaired = semaphore.unpaired.lock();
            let Some(gate) = unpaired.gates.pop_front() else {
                unpaired.signals.push_back(signal.clone());
                continue;
            };
            drop(unpaired);
            signal.when_reached(CL_COMPLETE, Box::new(move |signal, _| gate.end_like(signal)));
        }
        Ok(signal)
    }

    pub fn enqueue_wait(queue: &Arc<Queue>, all: &[Arc<Self>], waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let command = Self::command(CL_COMMAND_SEMAPHORE_WAIT_KHR, queue, all, waits)?;
        let signals = all.iter().map(|semaphore| semaphore.next_signal());
        Ok(queue.enqueue(command, &waits.iter().cloned().chain(signals).collect::<Vec<_>>()))
    }

    fn next_signal(&self) -> Arc<Event> {
        let mut unpaired = self.unpaired.lock();
        unpaired.signals.pop_front().unwrap_or_else(|| {
            let gate = Event::user(self.context.clone());
            unpaired.gates.push_back(gate.clone());
            gate
        })
    }

    fn command(kind: cl_command_type, queue: &Queue, all: &[Arc<Self>], waits: &[Arc<Event>]) -> Result<Command> {
        let on_device = all.iter().all(|semaphore| Arc::ptr_eq(&semaphore.device, queue.device()));
        ensure!(on_device, CL_INVALID_COMMAND_QUEUE, "a semaphore was made for another device than the queue's");
        let sound = waits.iter().all(|event| event.status() >= 0);
        ensure!(sound, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in event_wait_list has failed");
        let states = all.iter().map(|semaphore| semaphore.signaled.clone()).collect();
        Ok(Command::new(kind, SetState { states, is_signaled: kind == CL_COMMAND_SEMAPHORE_SIGNAL_KHR }))
    }
}

/// Sets what queries say of some semaphores. Events do the waiting.
struct SetState {
    states: Vec<Arc<AtomicBool>>,
    is_signaled: bool,
}

impl Work for SetState {
    fn effects(&self, _: &Context, _: &mut dyn FnMut(Effect)) {}

    fn thread(&self) -> Thread {
        Thread::Any
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Other
    }

    fn run(&self, _: &Execution) -> Result<()> {
        self.states.iter().for_each(|state| state.store(self.is_signaled, Ordering::Release));
        Ok(())
    }
}
