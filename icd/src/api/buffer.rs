//! Making and mapping buffers.

use clift_runtime::allocate;
use clift_runtime::command::Place;
use clift_runtime::memory::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
use clift_runtime::storage::MemFlags;

use crate::context;
use crate::enqueue::Order;
use crate::prelude::*;

/// A buffer that a command on this queue may use.
pub fn get(handle: Handle<Memory>, name: &str, queue: &Queue) -> Result<Arc<Memory>> {
    let buffer = handle.get_in(name, queue.context())?;
    buffer.check_is_buffer(name)?;
    Ok(buffer)
}

fn new(
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    // SAFETY: the host passes null or `size` bytes, and keeps them if it asks us to use them.
    unsafe { allocate::buffer(context, MemFlags::parse(flags)?, properties, size, host.address()) }
}

pub extern "C" fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateBuffer", context, status, || new(context::alive(context)?, Vec::new(), flags, size, host))
}

pub extern "C" fn create_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateBufferWithProperties", context, status, || {
        let (context, properties) = (context::alive(context)?, properties.properties(CL_INVALID_PROPERTY)?);
        for (name, value) in properties.pairs() {
            let known = name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value <= 1;
            ensure!(known, CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported");
        }
        new(context, properties.0, flags, size, host)
    })
}

pub extern "C" fn create_sub_buffer(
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

pub extern "C" fn map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    status: Out<cl_int>,
) -> usize {
    boundary::produce("clEnqueueMapBuffer", queue, status, || {
        let order = Order::new(count, waits, event).blocking(blocking);
        order.submit_map(queue, CL_COMMAND_MAP_BUFFER, flags, |queue| {
            Place::bytes(&get(buffer, "buffer", queue)?, offset, size)
        })
    })
}
