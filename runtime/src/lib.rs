//! OpenCL's objects and their scheduling.
//!
//! Objects are shared through `Arc`, and each holds what it needs, so the order of releases never matters. A
//! [`Command`](command::Command) is a value that says what it touches. A [`Queue`] wraps it in an [`Event`], and hands
//! that to its device's threads once nothing blocks it. The rules of the API live here, and its pointers and handles in
//! `clift-icd`.
//!
//! The modules stand in layers, the lowest first. Each imports only from those before it.

// The modules that touch kernels' memory or run their code allow it.
#![deny(unsafe_code)]

// What every layer uses.
pub mod checked_run;
pub mod covered_run;

mod turns;

mod error;
mod host_functions;
mod identity;
mod init;
pub mod settings;

// Bytes and threads, which know no OpenCL object.
pub mod storage;
mod threads;

// The device, and the objects that commands act on.
pub mod device;

pub mod compiler;
pub mod context;

pub mod image;
mod pipe;
pub mod sampler;

pub mod memory;

// Commands, and what watches them.
pub mod command;

pub mod tools;

#[allow(unsafe_code)]
pub mod allocate;

// Running kernels.
pub mod executable;

pub mod launch;

mod device_enqueue;

// The objects through which the host orders and builds all of that.
pub mod queue;

pub mod program;

pub mod kernel;

pub mod command_buffer;

pub use context::{Context, Object};
pub use device::Device;
pub use error::{Error, Result, catch_panic};
pub use identity::{Destructors, Identity};
pub use init::initialize;
pub use kernel::Kernel;
pub use memory::Memory;
pub use program::Program;
pub use queue::{Event, Queue, Semaphore};
pub use sampler::Sampler;
