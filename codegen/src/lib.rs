//! Turns kernel IR into vectorized machine code. It knows no OpenCL object.
//!
//! A [`Program`] holds a module and its variables. A [`Kernel`] is one entry point, compiled when a launch first needs
//! it. A [`Launch`] is a number of tasks that any threads may run, in any order. `pipeline` lists the passes.

mod analysis;
mod code;
mod context;
mod edit;
mod emit;
mod explain;
mod hot;
mod kernel;
mod launch;
mod passes;
mod pipeline;
mod plan;
mod program;
mod region;
mod variable;
mod wide;

pub use clift_ir as ir;
pub use explain::{Explanation, Reason, Remark};
pub use hot::Widening;
pub use kernel::{Facts, Kernel};
pub use launch::{Argument, Launch};
pub use plan::NdRange;
pub use program::Program;
pub use wide::{Assembler, MachineCode};

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u64 = 4096;
/// The sizes that a kernel may require of its sub-groups.
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// The alignment of a launch's scratch memory.
pub const SCRATCH_ALIGN: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot map memory for {0}: {1}")]
    Memory(&'static str, std::io::Error),
    #[error("the kernel calls `{0}`, which the driver does not have")]
    UnknownHostFunction(String),
    #[error("kernel `{kernel}` is too large: {reason}")]
    TooLarge { kernel: String, reason: String },
    #[error("internal compiler error in kernel `{kernel}`: {reason}")]
    Internal { kernel: String, reason: String },
}

/// The instructions that code may use, as the levels of the x86-64 psABI. Other architectures ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CpuLevel {
    V1,
    V2,
    V3,
    V4,
}

/// What the lanes of a register hold.
#[derive(Clone, Copy)]
pub enum Lanes {
    /// 1, 4, 8, 16, 32 or 64 work-items. With one, all is scalar.
    WorkItems(u32),
    /// The components of one work-item's own vectors.
    Components,
}

/// A function of the driver that kernels call. Its first argument is the launch's environment.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Overrides the choice for each kernel, except for those that use sub-groups.
    pub lanes: Option<Lanes>,
    /// Uses no more than this, nor more than the CPU has.
    pub cpu_level: CpuLevel,
    /// Lets hot kernels be emitted again at the CPU's full width.
    pub widen: bool,
    /// Finds a host function by name.
    pub host_function: fn(&str) -> Option<HostFunction>,
}
