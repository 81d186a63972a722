//! What nearly every entry point needs.

pub use std::sync::Arc;

pub use clift_runtime::{Context, Device, Event, Kernel, Memory, Program, Queue, Result, bail, ensure, error};
pub use opencl_sys::cl_egl::*;
pub use opencl_sys::*;

pub(crate) use crate::boundary;
pub use crate::boundary::{
    Address, Array, Compound, Handle, HostRange, In, Out, OutArray, Parallel, Platform, PropertyList, Reply, Text,
    UnknownLength,
};
