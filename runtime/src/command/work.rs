//! What every command can say of itself.

use std::cell::Cell;
use std::sync::Arc;

use clift_codegen::NdRange;
use clift_system::clock;
use opencl_sys::{CL_COMMAND_BARRIER, CL_COMMAND_MARKER, cl_command_type};

use super::effect::Effect;
use crate::{Context, Device, Result};

/// What a command does. It keeps alive all that it touches, and may be run more than once.
pub trait Work: Send + Sync {
    /// Calls `visit` for each box of memory that the work reads, writes, maps or unmaps.
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect));

    fn thread(&self) -> Thread;

    fn activity(&self) -> Activity<'_>;

    /// The name of each of a kernel's arguments, and its value in words.
    fn arguments(&self) -> Vec<(&str, String)> {
        Vec::new()
    }

    /// Does the work. This is where memory objects are asked for their addresses. Call it through `observers::run`, so
    /// that the tools hear of it.
    fn run(&self, execution: &Execution) -> Result<()>;
}

/// The thread that a command needs. Each variant asks for more than the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thread {
    /// The command takes no time, so it ends on the thread that makes it ready.
    Current,
    /// One of the device's runners, or any thread that waits for the command.
    Any,
    /// As `Any`, but a thread that waits must be fit to run kernels.
    FitForKernels,
    /// One of the device's runners, since the host's code may expect a thread of its own.
    Runner,
}

/// What a command spends its time on.
#[derive(Clone, Copy)]
pub enum Activity<'a> {
    /// A copy or a fill.
    Transfer {
        verb: &'static str,
        bytes: usize,
    },
    Kernel {
        name: &'a str,
        range: &'a NdRange,
    },
    /// The command moves no bytes and runs no kernel itself, though it may run other commands.
    Other,
}

/// Tells an enqueued command from every other one of a live queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandId {
    pub queue: u64,
    /// The commands of a queue are counted from one.
    pub position: u64,
}

/// One run of a [`Work`].
pub struct Execution<'a> {
    pub context: &'a Arc<Context>,
    pub device: &'a Arc<Device>,
    /// Absent for work that no queue has placed, such as a step of a command buffer.
    pub id: Option<CommandId>,
    /// The type of the command, or zero for such work.
    pub(crate) kind: cl_command_type,
    restart: Cell<Option<u64>>,
    own_end: Cell<Option<u64>>,
}

impl<'a> Execution<'a> {
    pub(crate) fn new(context: &'a Arc<Context>, device: &'a Arc<Device>) -> Self {
        Self { context, device, id: None, kind: 0, restart: Cell::new(None), own_end: Cell::new(None) }
    }

    /// Keeps what came before, such as compilation, out of the command's profile.
    pub(crate) fn restart_clock(&self) {
        self.restart.set(Some(clock::now()));
    }

    /// Marks the end of a kernel whose children are still to run.
    pub(crate) fn note_own_end(&self) {
        self.own_end.set(Some(clock::now()));
    }

    pub(crate) fn time_of_restart(&self) -> Option<u64> {
        self.restart.get()
    }

    pub(crate) fn time_of_own_end(&self) -> Option<u64> {
        self.own_end.get()
    }
}

pub struct Command {
    kind: cl_command_type,
    work: Option<Box<dyn Work>>,
}

impl Command {
    pub(crate) fn new(kind: cl_command_type, work: impl Work + 'static) -> Self {
        Self { kind, work: Some(Box::new(work)) }
    }

    pub(crate) fn empty(kind: cl_command_type) -> Self {
        Self { kind, work: None }
    }

    pub fn marker() -> Self {
        Self::empty(CL_COMMAND_MARKER)
    }

    pub fn barrier() -> Self {
        Self::empty(CL_COMMAND_BARRIER)
    }

    /// The same work, for a call of an extension that gives its events another type.
    pub fn with_kind(self, kind: cl_command_type) -> Self {
        Self { kind, ..self }
    }

    pub fn kind(&self) -> cl_command_type {
        self.kind
    }

    /// Absent if the command only takes its place in the order.
    pub(crate) fn work(&self) -> Option<&dyn Work> {
        self.work.as_deref()
    }

    pub(crate) fn thread(&self) -> Thread {
        self.work().map_or(Thread::Current, Work::thread)
    }
}
