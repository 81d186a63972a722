//! Command buffers: commands that are checked once and run many times, as one command.
//!
//! A sync point can only name an earlier command, so running them in the order of their recording honours every one.
//! Each enqueue takes the launches' arguments anew, so runs may overlap freely and an update reaches only later ones.

mod dispatch;
mod run;

use std::sync::Arc;

use clift_system::sync::Lock;
pub use dispatch::{ALL_FIELDS, Dispatch, DispatchOptions, Draft};
use opencl_sys::*;
use run::Run;

use crate::command::Command;
use crate::{Context, Event, Identity, Object, Queue, Result, ensure, error};

#[derive(Clone, Default)]
pub struct BufferOptions {
    /// The property list as the host gave it.
    pub properties: Vec<u64>,
    pub mutable: bool,
    /// The host promises that no update adds work-groups.
    pub fixed_groups: bool,
}

pub struct CommandBuffer {
    identity: Identity,
    /// There is at least one.
    queues: Vec<Arc<Queue>>,
    options: BufferOptions,
    recording: Lock<Recording>,
}

#[derive(Default)]
struct Recording {
    finalized: bool,
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    /// An index into the buffer's queues.
    queue: usize,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Command(Arc<Command>),
    /// A recorded launch keeps none of its arguments alive.
    Launch(Arc<Dispatch>),
}

impl Object for CommandBuffer {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        Some(self.context())
    }
}

impl Recording {
    fn check_open(&self) -> Result<()> {
        ensure!(!self.finalized, CL_INVALID_OPERATION, "command_buffer has been finalized");
        Ok(())
    }

    fn check_accepts(&self, waits: &[u32]) -> Result<()> {
        self.check_open()?;
        let known = waits.iter().all(|&point| (1..=self.steps.len()).contains(&(point as usize)));
        ensure!(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point in the wait list is not command_buffer's");
        Ok(())
    }

    /// Gives the command's sync point, which is its number from one.
    fn push(&mut self, queue: usize, action: Action) -> u32 {
        self.steps.push(Step { queue, action });
        self.steps.len() as u32
    }

    fn launches(&self) -> impl Iterator<Item = &Arc<Dispatch>> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Launch(dispatch) => Some(dispatch),
            Action::Command(_) => None,
        })
    }
}

impl CommandBuffer {
    /// `queues` is not empty.
    pub fn new(queues: Vec<Arc<Queue>>, options: BufferOptions) -> Result<Arc<Self>> {
        queues.iter().try_for_each(|queue| queues[0].context().check_owns("a queue", &**queue))?;
        queues[0].context().check_alive()?;
        Ok(Arc::new(Self { identity: Identity::default(), queues, options, recording: Lock::default() }))
    }

    pub fn context(&self) -> &Arc<Context> {
        self.queues[0].context()
    }

    pub fn queues(&self) -> &[Arc<Queue>] {
        &self.queues
    }

    /// The index of the queue that a command is recorded to. It need not be named if there is only one.
    pub fn index_of(&self, queue: Option<&Arc<Queue>>) -> Result<usize> {
        let Some(queue) = queue else {
            ensure!(self.queues.len() == 1, CL_INVALID_COMMAND_QUEUE, "command_queue is null, but there are several");
            return Ok(0);
        };
        self.context().check_owns("command_queue", &**queue)?;
        let index = self.queues.iter().position(|other| Arc::ptr_eq(other, queue));
        index.ok_or_else(|| error!(CL_INVALID_COMMAND_QUEUE, "command_queue is not one of command_buffer's"))
    }

    pub fn options(&self) -> &BufferOptions {
        &self.options
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        let recording = self.recording.lock();
        match recording.finalized {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if recording.launches().all(|launch| launch.is_complete()) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            true => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Adds the command that `build` makes, and gives its sync point.
    pub fn record(&self, queue: usize, waits: &[u32], build: impl FnOnce(&Queue) -> Result<Command>) -> Result<u32> {
        let mut recording = self.recording.lock();
        recording.check_accepts(waits)?;
        Ok(recording.push(queue, Action::Command(Arc::new(build(&self.queues[queue])?))))
    }

    pub fn finalize(&self) -> Result<()> {
        let mut recording = self.recording.lock();
        recording.check_open()?;
        recording.finalized = true;
        Ok(())
    }

    /// Enqueues one run of the commands as they are now, with these queues in the place of the buffer's own.
    ///
    /// The run is a command of the first queue. Markers give it its place in the order of the others.
    pub fn enqueue(&self, queues: Vec<Arc<Queue>>, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let (given, needed) = (queues.len(), self.queues.len());
        ensure!(given == needed, CL_INVALID_VALUE, "num_queues is {given}, but command_buffer has {needed}");
        for (queue, own) in queues.iter().zip(&self.queues) {
            self.context().check_owns("a queue", &**queue)?;
            let same_device = Arc::ptr_eq(queue.device(), own.device());
            ensure!(same_device, CL_INVALID_DEVICE, "a queue is on another device than the one that it replaces");
        }
        let ready = self.state() == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
        ensure!(ready, CL_INVALID_OPERATION, "command_buffer is not finalized, or a kernel in it lacks an argument");

        // Declared before the lock is taken, so that an argument which dies with it calls the host outside the lock.
        let mut run = Run(Vec::new());
        for Step { queue, action } in &self.recording.lock().steps {
            let queue = &queues[*queue];
            let command = match action {
                Action::Command(command) => command.clone(),
                Action::Launch(dispatch) => Arc::new(dispatch.command(queue)?),
            };
            run.0.push((queue.device().clone(), command));
        }
        let run = Command::new(CL_COMMAND_COMMAND_BUFFER_KHR, run);
        let mark =
            |queue: &Arc<Queue>, waits: &[_]| queue.enqueue(Command::empty(CL_COMMAND_COMMAND_BUFFER_KHR), waits);
        let starts = queues[1..].iter().map(|queue| mark(queue, &[]));
        let event = queues[0].enqueue(run, &waits.iter().cloned().chain(starts).collect::<Vec<_>>());
        queues[1..].iter().for_each(|queue| _ = mark(queue, std::slice::from_ref(&event)));
        Ok(event)
    }
}
