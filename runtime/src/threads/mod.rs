//! The driver's threads. None starts before it is needed, and none uses the CPU while there is no work.
//!
//! `docs/threads.md` has a map of them.

pub mod callbacks;
mod cpus;
pub mod fitness;
mod runners;
#[allow(unsafe_code)]
pub mod watchdog;
#[allow(unsafe_code)]
mod workers;

pub use cpus::process_cpus;
pub use runners::{Job, Priority, Runners, Urgency};
pub use workers::{Start, Workers};
