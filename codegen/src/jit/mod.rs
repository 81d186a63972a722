//! Programs, kernels and launches: what compiles code on demand, keeps it, and runs it.

// These three map machine code and call it.
#[allow(unsafe_code)]
mod code;
#[allow(unsafe_code)]
mod debugging;
#[allow(unsafe_code)]
mod launch;

mod explain;
mod kernel;
mod memo;
mod program;
mod stages;
mod tiering;
mod trial;
mod winners;

pub use debugging::{can_stop_after_host_call, stop_after_host_call};
pub use explain::{Explanation, WidthReason};
pub use kernel::JitKernel;
pub use launch::{Launch, LaunchArgument, LaunchInputs};
pub use program::JitProgram;
pub use stages::TierUp;
