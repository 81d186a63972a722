//! Turns the fault of a copy whose host memory is gone into a failed command.
//!
//! A command that runs late is likely to find that the program has freed its memory. Left alone, it would crash one of the
//! driver's threads, far from the mistake.

use clift_frontend::checks::CheckLevel;
use clift_system::faults::{self, Cause};
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::names::function_name;
use super::work::Execution;
use crate::threads::fitness;
use crate::{Result, error, settings};

/// Runs a `body` that only moves bytes. It holds no lock and owns nothing, so a fault may abandon it.
pub(crate) fn catch_fault(body: impl FnOnce()) -> Option<Cause> {
    fitness::expect_faults();
    // SAFETY: the body leaves nothing to put back.
    unsafe { faults::catch(&|_| false, body) }.map(|fault| fault.cause)
}

/// Whether a command's faults are caught. The plain device spares its copies the cost.
pub(super) fn catches_faults(execution: &Execution) -> bool {
    execution.context.description().liberties.late_commands || settings::get().check >= CheckLevel::All
}

/// Prints why a command was stopped, since the host may never ask what became of it, and fails.
pub(super) fn stop(execution: &Execution, cause: Cause) -> Result<()> {
    let address = match cause {
        Cause::BadAccess(Some(address)) => format!("the invalid address {address:#x}"),
        _ => "an invalid address".into(),
    };
    let place = execution.id.map(|id| format!(", command {} of its queue,", id.position)).unwrap_or_default();
    let error = error!(
        CL_OUT_OF_RESOURCES,
        "{}{place} was stopped: it used {address}. The host must keep a command's memory until the command has ended.",
        function_name(execution.kind)
    );
    // The log prints every failure by itself.
    if !settings::get().log {
        settings::print(&error);
    }
    Err(error)
}

/// Runs a `body` like that of [`catch_fault`] for a command.
pub(super) fn guarded(execution: &Execution, body: impl FnOnce()) -> Result<()> {
    if !catches_faults(execution) {
        body();
        return Ok(());
    }
    catch_fault(body).map_or(Ok(()), |cause| stop(execution, cause))
}
