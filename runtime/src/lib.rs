//! OpenCL's objects and their scheduling.
//!
//! Objects are shared through `Arc`, and each holds what it needs, so the order of releases never matters. A
//! [`Command`](command::Command) is a value; a [`Queue`] wraps it in an [`Event`] and hands that to its device's
//! engine once nothing blocks it. The rules of the API live here, and its pointers and handles in `clift-icd`.

mod check;
pub mod checked_run;
pub mod command;
pub mod command_buffer;
pub mod context;
pub mod device;
mod error;
pub mod event;
pub mod image;
pub mod kernel;
pub mod memory;
mod object;
mod pipe;
pub mod process;
mod profiler;
pub mod program;
pub mod queue;
mod queue_set;
pub mod sampler;
mod schedule;
mod semaphore;
pub mod settings;
mod trace;

pub use context::Context;
pub use device::Device;
pub use error::{Error, Result, catch_panic};
pub use event::Event;
pub use kernel::Kernel;
pub use memory::Memory;
pub use object::{Destructors, Identity, Object};
pub use program::Program;
pub use queue::Queue;
pub use sampler::Sampler;
pub use semaphore::Semaphore;
