//! Makes buffers, images and shared allocations for the host, and tells the tools of their lives. First contents arrive by
//! a command, as any others do.

use std::sync::Arc;

use opencl_sys::{cl_mem_properties, cl_svm_mem_flags};

use crate::command::{Command, Execution, Place};
use crate::context::Unified;
use crate::memory::{ImageRequest, Import, Owner};
use crate::storage::{Layout, MemFlags};
use crate::tools::{host_check, observers};
use crate::{Context, Memory, Result};

/// # Safety
/// `host` is null or the address of `size` bytes. With `USE_HOST_PTR`, they stay for as long as the buffer.
pub unsafe fn buffer(
    context: Arc<Context>,
    flags: MemFlags,
    properties: Vec<cl_mem_properties>,
    size: usize,
    host: usize,
) -> Result<Arc<Memory>> {
    // SAFETY: the caller vouches for the host's bytes.
    unsafe {
        let buffer = Memory::new_buffer(context, flags, properties, size, host)?;
        if needs_copy(&buffer, host) {
            copy_in(&buffer, host, Layout::linear(0, size))?;
        }
        host_check::object_made(&buffer);
        Ok(buffer)
    }
}

/// # Safety
/// The request's `host` is null or the address of the image's pixels. With `USE_HOST_PTR`, they stay for as long as the
/// image.
pub unsafe fn image(context: Arc<Context>, request: ImageRequest) -> Result<Arc<Memory>> {
    let host = request.host;
    // SAFETY: the caller vouches for the host's pixels.
    unsafe {
        let image = request.create(context)?;
        if needs_copy(&image, host) {
            let level = image.image("image")?.first_level();
            copy_in(&image, host, level.layout([0; 3], level.size)?)?;
        }
        host_check::object_made(&image);
        Ok(image)
    }
}

pub fn imported_buffer(
    context: Arc<Context>,
    flags: MemFlags,
    properties: Vec<cl_mem_properties>,
    size: usize,
    import: Import,
) -> Result<Arc<Memory>> {
    Memory::imported_buffer(context, flags, properties, size, import).inspect(host_check::object_made)
}

pub fn copy_of_graphics_object(context: Arc<Context>, flags: MemFlags, owner: Owner) -> Result<Arc<Memory>> {
    Memory::of_graphics_object(context, flags, owner).inspect(host_check::object_made)
}

/// Calls the host back when an object is gone.
pub fn add_destructor(memory: &Memory, callback: impl FnOnce() + Send + 'static) {
    let tell_checks = host_check::before_destructor(memory);
    memory.destructors.push(move || {
        tell_checks();
        callback();
    });
}

pub fn svm(context: &Context, flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
    context.allocate_svm(flags, size, alignment).inspect(|&address| host_check::svm_allocated(context, address))
}

pub fn free_svm(context: &Context, address: usize) -> Result<()> {
    if context.usm.find(address).is_none() {
        host_check::svm_is_freed(context, address);
    }
    context.free_svm(address)
}

pub fn unified(context: &Context, unified: Unified, alignment: usize) -> Result<usize> {
    context.allocate_unified(unified, alignment).inspect(|&address| host_check::svm_allocated(context, address))
}

pub fn free_unified(context: &Context, address: usize, blocking: bool) -> Result<()> {
    if blocking {
        context.wait_for_users_of_unified(address);
    }
    if context.usm.find(address).is_some() {
        host_check::svm_is_freed(context, address);
    }
    context.free_unified(address)
}

/// Whether the host has given first contents that lie elsewhere than the new object's bytes.
fn needs_copy(memory: &Memory, host: usize) -> bool {
    host != 0 && host != memory.address()
}

/// # Safety
/// The host has bytes in this layout at `host`.
unsafe fn copy_in(memory: &Arc<Memory>, host: usize, layout: Layout) -> Result<()> {
    // SAFETY: the caller vouches for these bytes.
    let from = unsafe { Place::in_host("host_ptr", host, layout) }?;
    let command = Command::first_contents(from, Place::new(memory, layout)?);
    let context = memory.context();
    command.work().map_or(Ok(()), |work| observers::run(work, &Execution::new(context, &context.devices()[0])))
}
