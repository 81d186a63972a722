//! Launching kernels, and functions of the host.

use clift_runtime::command::{Command, NativeFunction};
use clift_runtime::launch::Range;

use crate::buffer;
use crate::enqueue::Order;
use crate::prelude::*;
use crate::queue::on_host;

/// A null global size means an empty range.
pub fn range(dimensions: cl_uint, offset: In<usize>, global: In<usize>, local: In<usize>) -> Result<Range> {
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim is {dimensions}, not 1, 2 or 3");
    let padded = |sizes: In<usize>, unused: u64| {
        let given = sizes.optional(dimensions as usize)?;
        Some(std::array::from_fn(|axis| given.get(axis).map_or(unused, |&size| size as u64)))
    };
    let (offset, global) = (padded(offset, 0).unwrap_or_default(), padded(global, 1).unwrap_or_default());
    Ok(Range { dimensions, offset, global, local: padded(local, 1) })
}

pub extern "C" fn nd_range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueNDRangeKernel", queue, |queue| {
        kernel.get()?.launch(CL_COMMAND_NDRANGE_KERNEL, queue, range(dimensions, offset, global, local)?)
    })
}

pub extern "C" fn task(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let launch = |queue: &Queue| kernel.get()?.launch(CL_COMMAND_TASK, queue, Range::SINGLE_ITEM);
    Order::new(count, waits, event).call("clEnqueueTask", queue, launch)
}

pub extern "C" fn suggested_local_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggested: Out<usize>,
) -> cl_int {
    boundary::call("clGetKernelSuggestedLocalWorkSizeKHR", queue, || {
        let queue = on_host(queue)?;
        let kernel = kernel.get_in("kernel", queue.context())?;
        let range = Range { local: None, ..range(dimensions, offset, global, global)? };
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        let local = kernel.suggested_local_size(queue.device(), range)?;
        suggested.set_each(local[..dimensions as usize].iter().map(|&size| size as usize));
        Ok(())
    })
}

pub extern "C" fn native(
    queue: Handle<Queue>,
    function: Option<NativeFunction>,
    arguments: In<u8>,
    size: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<Memory>>,
    locations: In<usize>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueNativeKernel", queue, |queue| {
        let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
        ensure!(arguments.is_null() == (size == 0), CL_INVALID_VALUE, "args must be null exactly if cb_args is zero");
        let buffers = buffers.list("mem_list", buffer_count, CL_INVALID_VALUE)?;
        let locations = locations.list("args_mem_loc", buffer_count, CL_INVALID_VALUE)?;
        let mut placed = Vec::new();
        for (&handle, &location) in buffers.iter().zip(locations) {
            let offset = location.wrapping_sub(arguments.address());
            placed.push((offset, buffer::get(handle, "an object in mem_list", queue)?));
        }
        Command::native_kernel(function, arguments.optional(size).unwrap_or_default(), placed)
    })
}
