//! What compiled code, the driver and the compiler process agree on.

mod assembler;
mod context;
mod host;

pub use assembler::{Assembler, MachineCode};
pub use context::{SCRATCH_ALIGN, SCRATCH_PADDING, TaskContext};
pub use host::{HostFunction, HostFunctionLookup};
