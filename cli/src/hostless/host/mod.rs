//! A small host program for any driver. It builds a capture's program, and runs one launch.

mod context;
mod launch;
mod memory;
mod parameters;
mod pointers;
mod program;

pub use context::Host;
pub use launch::LaunchFailed;
pub use memory::Unwritten;
pub use parameters::{Parameter, Space};
