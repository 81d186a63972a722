//! Runs our code on any thread without leaning on the host's stack or floating-point mode, and survives a kernel's
//! faults.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod arch;
mod signals;
mod workspace;

pub use signals::{Stop, interrupt, thread_takes_faults, with_only_fault_signals};
pub use workspace::{Workspace, on_own_stack};
