//! Makes buffers and images for the host. Their first contents arrive by a command, as any others do.

use std::sync::Arc;

use opencl_sys::{CL_COMMAND_WRITE_BUFFER, cl_mem_properties};

use crate::command::{Command, Execution, Place};
use crate::memory::ImageRequest;
use crate::storage::{Layout, MemFlags};
use crate::tools::observers;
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
        Ok(image)
    }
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
    let command = Command::transfer(CL_COMMAND_WRITE_BUFFER, from, Place::new(memory, layout)?);
    let context = memory.context();
    command.work().map_or(Ok(()), |work| observers::run(work, &Execution::new(context, &context.devices()[0])))
}
