//! Making and mapping buffers.

use clift_runtime::allocate;
use clift_runtime::command::Place;

use super::context;
use super::enqueue::Order;
use super::memory_properties::MemoryProperties;
use crate::prelude::*;

/// A buffer that a command on this queue may use.
pub fn get(handle: Handle<Memory>, name: &str, queue: &Queue) -> Result<Arc<Memory>> {
    let buffer = handle.get_in(name, queue.context())?;
    buffer.check_is_buffer(name)?;
    Ok(buffer)
}

#[expect(unsafe_code)]
fn new(
    context: Arc<Context>,
    properties: MemoryProperties,
    flags: cl_mem_flags,
    host: HostRange,
) -> Result<Arc<Memory>> {
    let flags = context.parse_flags(flags)?;
    properties.create(flags, host.address(), |words, import| match import {
        Some(import) => allocate::imported_buffer(context, flags, words, host.size(), import),
        // SAFETY: the host passes null or a range of this size, and keeps it if it asks us to use it.
        None => unsafe { allocate::buffer(context, flags, words, host.size(), host.address()) },
    })
}

pub fn create(context: Handle<Context>, flags: cl_mem_flags, host: HostRange, status: Out<cl_int>) -> Handle<Memory> {
    boundary::create("clCreateBuffer", context, status, || {
        new(context::alive(context)?, MemoryProperties::default(), flags, host)
    })
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: UnknownLength<cl_mem_properties>,
    flags: cl_mem_flags,
    host: HostRange,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateBufferWithProperties", context, status, || {
        let context = context::alive(context)?;
        let properties = MemoryProperties::read(properties, &context, true)?;
        new(context, properties, flags, host)
    })
}

/// `cl_intel_create_buffer_with_properties` has another error for a wrong property.
pub fn create_with_intel_properties(
    context: Handle<Context>,
    properties: UnknownLength<cl_mem_properties>,
    flags: cl_mem_flags,
    host: HostRange,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateBufferWithPropertiesINTEL", context, status, || {
        let context = context::alive(context)?;
        let properties = MemoryProperties::read(properties, &context, true);
        new(context, properties.map_err(|error| error!(CL_INVALID_VALUE, "{error}"))?, flags, host)
    })
}

pub fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateSubBuffer", buffer, status, || {
        let parent = buffer.get()?;
        parent.check_is_buffer("buffer")?;
        ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "buffer_create_type is not a region");
        let region = region.read("buffer_create_info")?;
        parent.sub_buffer(parent.context().parse_flags(flags)?, region.origin, region.size)
    })
}

pub fn map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    order: Order,
    status: Out<cl_int>,
) -> usize {
    boundary::produce("clEnqueueMapBuffer", queue, status, || {
        let order = order.blocking(blocking);
        order.submit_map(queue, CL_COMMAND_MAP_BUFFER, flags, |queue| {
            Place::bytes(&get(buffer, "buffer", queue)?, offset, size)
        })
    })
}
