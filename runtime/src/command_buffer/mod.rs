//! Command buffers: commands that are checked once and run many times, as one command.
//!
//! A sync point can only name an earlier command, so running them in the order of their recording honours every one.
//! An enqueue shares the list, and an update copies it first if it is shared, so runs may overlap freely.

mod dispatch;

use std::sync::Arc;

pub use dispatch::{ALL_FIELDS, Dispatch, DispatchOptions, Draft};
use opencl_sys::*;

use crate::command::{Command, Execution};
use crate::process::Lock;
use crate::{Context, Identity, Object, Queue, Result, ensure};

#[derive(Default)]
pub struct BufferOptions {
    /// The property list as the host gave it.
    pub properties: Vec<u64>,
    pub mutable: bool,
    /// The host promises that no update adds work-groups.
    pub fixed_groups: bool,
}

pub struct CommandBuffer {
    identity: Identity,
    queue: Arc<Queue>,
    options: BufferOptions,
    recording: Lock<Recording>,
}

#[derive(Default)]
struct Recording {
    finalized: bool,
    /// A launch is absent until all its arguments are set.
    commands: Arc<Vec<Option<Arc<Command>>>>,
    dispatches: Vec<Arc<Dispatch>>,
}

impl Object for CommandBuffer {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        Some(self.queue.context())
    }
}

impl Recording {
    fn check_open(&self) -> Result<()> {
        ensure!(!self.finalized, CL_INVALID_OPERATION, "command_buffer has been finalized");
        Ok(())
    }

    fn check_accepts(&self, waits: &[u32]) -> Result<()> {
        self.check_open()?;
        let known = waits.iter().all(|&point| (1..=self.commands.len()).contains(&(point as usize)));
        ensure!(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point in the wait list is not command_buffer's");
        Ok(())
    }

    /// Gives the command's sync point, which is its number from one.
    fn push(&mut self, command: Option<Command>) -> u32 {
        Arc::make_mut(&mut self.commands).push(command.map(Arc::new));
        self.commands.len() as u32
    }
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, options: BufferOptions) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), queue, options, recording: Lock::default() })
    }

    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn options(&self) -> &BufferOptions {
        &self.options
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        let recording = self.recording.lock();
        match recording.finalized {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if recording.commands.iter().all(Option::is_some) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            true => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Adds the command that `build` makes, and gives its sync point.
    pub fn record(&self, waits: &[u32], build: impl FnOnce(&Queue) -> Result<Command>) -> Result<u32> {
        let mut recording = self.recording.lock();
        recording.check_accepts(waits)?;
        Ok(recording.push(Some(build(&self.queue)?)))
    }

    pub fn finalize(&self) -> Result<()> {
        let mut recording = self.recording.lock();
        recording.check_open()?;
        recording.finalized = true;
        Ok(())
    }

    /// One run of the commands as they are now.
    pub fn command_for(&self, queue: &Queue) -> Result<Command> {
        queue.context().check_owns("command_buffer", self)?;
        let same_device = Arc::ptr_eq(queue.device(), self.queue.device());
        ensure!(same_device, CL_INVALID_DEVICE, "command_buffer was recorded for another device than the queue's");
        let ready = self.state() == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
        ensure!(ready, CL_INVALID_OPERATION, "command_buffer is not finalized, or a kernel in it lacks an argument");
        let commands = self.recording.lock().commands.clone();
        Ok(Command::call(CL_COMMAND_COMMAND_BUFFER_KHR, move |execution| {
            commands.iter().flatten().filter_map(|command| command.work.as_ref()).try_for_each(|work| {
                execution.queue.context().check_alive()?;
                work.run(&Execution::on(execution.queue))
            })
        }))
    }
}
