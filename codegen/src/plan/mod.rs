//! Decides how a kernel is compiled and run: the width and axis of its batches, and how a range is cut into tasks.

mod cost;
mod inputs;
mod slp;
mod tasks;
mod width;

pub use inputs::{KernelInfo, PlanInputs};
pub use slp::SlpEstimates;
pub use tasks::{NdRange, Plan, Variant};
