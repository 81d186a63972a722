//! Making and mapping buffers.

use clift_device::Extension;
use clift_runtime::allocate;
use clift_runtime::command::Place;
use clift_runtime::memory::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
use clift_runtime::storage::MemFlags;

use super::context;
use super::enqueue::Order;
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
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    host: HostRange,
) -> Result<Arc<Memory>> {
    // SAFETY: the host passes null or a range of this size, and keeps it if it asks us to use it.
    unsafe { allocate::buffer(context, MemFlags::parse(flags)?, properties, host.size(), host.address()) }
}

pub fn create(context: Handle<Context>, flags: cl_mem_flags, host: HostRange, status: Out<cl_int>) -> Handle<Memory> {
    boundary::create("clCreateBuffer", context, status, || new(context::alive(context)?, Vec::new(), flags, host))
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: PropertyList<cl_mem_properties>,
    flags: cl_mem_flags,
    host: HostRange,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateBufferWithProperties", context, status, || {
        let context = context::alive(context)?;
        let properties = properties.read(CL_INVALID_PROPERTY)?;
        for (name, value) in properties.pairs() {
            let known = name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT
                && value <= 1
                && context.features().has_extension(Extension::BufferDeviceAddress);
            ensure!(known, CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported");
        }
        new(context, properties.words, flags, host)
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
        parent.sub_buffer(MemFlags::parse(flags)?, region.origin, region.size)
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
