//! Commands, as values that are checked and built before any queue sees them.

mod place;
mod transfer;

use std::cell::Cell;

use clift_system::clock;
use opencl_sys::{CL_COMMAND_BARRIER, CL_COMMAND_MARKER, cl_command_type};
pub use place::{Layout, Place};
pub use transfer::copy_now;

use crate::{Queue, Result};

/// What a command does. It keeps alive all that it touches, and may be run more than once.
pub trait Work: Send + Sync {
    fn run(&self, execution: &Execution) -> Result<()>;
}

/// One run of a [`Work`].
pub struct Execution<'a> {
    pub queue: &'a Queue,
    pub(crate) restarted: Cell<Option<u64>>,
    pub(crate) own_end: Cell<Option<u64>>,
}

impl<'a> Execution<'a> {
    pub(crate) fn on(queue: &'a Queue) -> Self {
        Self { queue, restarted: Cell::new(None), own_end: Cell::new(None) }
    }

    /// Marks the end of a kernel whose children are still to run.
    pub(crate) fn note_own_end(&self) {
        self.own_end.set(Some(clock::now()));
    }

    /// Keeps what came before, such as compilation, out of the command's profile.
    pub fn restart_clock(&self) {
        self.restarted.set(Some(clock::now()));
    }
}

pub struct Command {
    pub kind: cl_command_type,
    /// Absent if the command only takes its place in the order.
    pub work: Option<Box<dyn Work>>,
}

impl Command {
    pub fn new(kind: cl_command_type, work: impl Work + 'static) -> Self {
        Self { kind, work: Some(Box::new(work)) }
    }

    /// A marker or barrier; or a map, unmap or migration, which have nothing to move.
    pub fn empty(kind: cl_command_type) -> Self {
        Self { kind, work: None }
    }

    pub fn call(kind: cl_command_type, function: impl Fn(&Execution) -> Result<()> + Send + Sync + 'static) -> Self {
        Self::new(kind, Call(function))
    }

    pub(crate) fn is_synchronization(&self) -> bool {
        matches!(self.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER)
    }
}

struct Call<F>(F);

impl<F: Fn(&Execution) -> Result<()> + Send + Sync> Work for Call<F> {
    fn run(&self, execution: &Execution) -> Result<()> {
        (self.0)(execution)
    }
}
