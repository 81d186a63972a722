//! How a tool hears of what the host's commands do.

use crate::command::{CommandId, Execution, Work};

/// It is called on whichever thread runs the command or waits.
pub trait Observer: Sync {
    /// A command has run, with or without success, and its event has not ended yet. `began` is when it started.
    ///
    /// The steps of a command buffer, and a kernel's children, are heard before the command that holds them.
    fn command_ran(&self, work: &dyn Work, execution: &Execution, began: u64);

    /// A thread of the host has waited for a command, and so for all that the command followed.
    fn host_waited(&self, _command: CommandId) {}
}
