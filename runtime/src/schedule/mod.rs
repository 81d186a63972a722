//! The driver's threads. None starts before it is needed, and none uses the CPU while there is no work.

pub mod callbacks;
mod crew;
mod engine;
pub mod fitness;
pub mod watchdog;

pub use crew::Start;
pub use engine::{Engine, Urgency};
