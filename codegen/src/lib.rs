//! Turns kernel IR into vectorized machine code. It knows no OpenCL object.
//!
//! A [`JitProgram`] holds a module and its variables. A [`JitKernel`] is one entry point, compiled when a launch first
//! needs it. A [`Launch`] is a number of tasks that any threads may run, in any order. `docs/vectorizer.md` has a map
//! of the folders, and `pipeline` lists the passes.

#![deny(unsafe_code)]

mod analysis;
mod backend;
mod batch_header;
mod context;
mod describe;
mod error;
mod jit;
mod mask;
mod order;
mod passes;
mod pipeline;
mod plan;
mod settings;
mod ssa;
mod target;

pub use analysis::remarks::Remark;
pub use clift_ir as ir;
pub use describe::{CodeDescription, CodeListener, CodeRole, Dialect, FileMap};
pub use error::Error;
pub use jit::{Explanation, JitKernel, JitProgram, Launch, LaunchArgument, LaunchInputs, TierUp, WidthReason};
pub use jit::{can_stop_after_host_call, stop_after_host_call};
pub use plan::{KernelInfo, NdRange};
pub use settings::{Assembler, CodegenSettings, Lanes, Tier, WinnerStore};
pub use target::CpuLevel;
