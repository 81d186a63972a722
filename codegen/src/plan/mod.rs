//! Decides how a kernel is compiled and run: the width and axis of its batches, and how a range is cut into tasks.

mod blocking;
mod candidates;
mod cost;
mod facts;
mod inputs;
mod slp;
mod tasks;
mod width;

pub use candidates::{Candidate, candidates, is_among};
pub use facts::{LaunchFacts, LaunchHistory};
pub use inputs::{KernelInfo, PlanInputs};
pub use slp::SlpEstimates;
pub use tasks::{NdRange, Plan, Variant};
