//! `libclift.so`: the C boundary of the driver.
//!
//! Each entry point turns handles and pointers into Rust values, calls `clift-runtime`, and turns the result back. The
//! loader reaches them through the table in [`dispatch`], and finds that table by way of the three exports here.

// The specification fixes the entry points' parameters.
#![allow(clippy::too_many_arguments)]

mod args;
mod boundary;
mod buffer;
mod command_buffer;
mod context;
mod device;
mod device_info;
mod device_queue;
mod dispatch;
mod enqueue;
mod event;
mod handles;
mod il;
mod image;
mod image_transfer;
mod kernel;
mod kernel_info;
mod launch;
mod memory;
mod pipe;
mod platform;
mod program;
mod program_info;
mod queue;
mod reply;
mod sampler;
mod semaphore;
mod sharing;
mod svm;
mod transfer;
mod usm;

/// What nearly every entry point needs.
mod prelude {
    pub use std::ffi::{c_char, c_void};
    pub use std::sync::Arc;

    pub use clift_runtime::{Context, Device, Event, Kernel, Memory, Program, Queue, Result, bail, ensure, error};
    pub use opencl_sys::*;

    pub use crate::args::{In, Out, UserData};
    pub(crate) use crate::boundary;
    pub use crate::handles::Handle;
    pub use crate::reply::Reply;
}

use prelude::*;

// The dispatch table must not point at these: in a process with a loader, their names may bind to the loader's own.

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
extern "C" fn exported_platform_ids(room: cl_uint, platforms: Out<usize>, count: Out<cl_uint>) -> cl_int {
    platform::ids(room, platforms, count)
}

#[unsafe(export_name = "clGetPlatformInfo")]
extern "C" fn exported_platform_info(
    platform: usize,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    platform::info(platform, name, room, value, size)
}

#[unsafe(export_name = "clGetExtensionFunctionAddress")]
extern "C" fn exported_extension_function(name: In<c_char>) -> *const () {
    dispatch::extension_function(name)
}
