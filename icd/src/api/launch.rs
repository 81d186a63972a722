//! Launching kernels, and functions of the host.

use clift_device::CoreFeature;
use clift_runtime::command::{Command, NativeFunction};
use clift_runtime::launch::Range;

use super::buffer;
use super::enqueue::Order;
use super::queue::on_host;
use crate::prelude::*;

/// `work_dim`, and the offset, global size and local size that have so many elements.
pub struct WorkSizes {
    pub offset: Array<usize>,
    pub global: Array<usize>,
    pub local: Array<usize>,
}

impl Compound for WorkSizes {
    type Parts = Parallel<(Array<usize>, Array<usize>, Array<usize>)>;

    fn from_parts(Parallel((offset, global, local)): Self::Parts) -> Self {
        Self { offset, global, local }
    }
}

impl WorkSizes {
    pub fn range(&self) -> Result<Range> {
        let range = global_range(self.offset, self.global)?;
        Ok(Range { local: padded(self.local, 1), ..range })
    }
}

/// A range with no local size. A null global size means an empty range.
fn global_range(offset: Array<usize>, global: Array<usize>) -> Result<Range> {
    let dimensions = global.count() as cl_uint;
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim is {dimensions}, not 1, 2 or 3");
    let offset = padded(offset, 0).unwrap_or_default();
    let global = padded(global, 1).unwrap_or_default();
    Ok(Range { dimensions, offset, global, local: None })
}

fn padded(sizes: Array<usize>, unused: u64) -> Option<[u64; 3]> {
    let given = sizes.optional()?;
    Some(std::array::from_fn(|axis| given.get(axis).map_or(unused, |&size| size as u64)))
}

pub fn nd_range(queue: Handle<Queue>, kernel: Handle<Kernel>, sizes: WorkSizes, order: Order) -> cl_int {
    order.call("clEnqueueNDRangeKernel", queue, |queue| {
        kernel.get()?.launch(CL_COMMAND_NDRANGE_KERNEL, queue, sizes.range()?)
    })
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, order: Order) -> cl_int {
    let launch = |queue: &Queue| kernel.get()?.launch(CL_COMMAND_TASK, queue, Range::SINGLE_ITEM);
    order.call("clEnqueueTask", queue, launch)
}

pub fn suggested_local_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    Parallel((offset, global, suggested)): Parallel<(Array<usize>, Array<usize>, OutArray<usize>)>,
) -> cl_int {
    boundary::call("clGetKernelSuggestedLocalWorkSizeKHR", queue, || {
        let queue = on_host(queue)?;
        let kernel = kernel.get_in("kernel", queue.context())?;
        let range = global_range(offset, global)?;
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        let local = kernel.suggested_local_size(queue.device(), range)?;
        suggested.set_each(local.map(|size| size as usize));
        Ok(())
    })
}

pub fn native(
    queue: Handle<Queue>,
    function: Option<NativeFunction>,
    arguments: Array<u8>,
    Parallel((buffers, locations)): Parallel<(Array<Handle<Memory>>, Array<Address>)>,
    order: Order,
) -> cl_int {
    order.call("clEnqueueNativeKernel", queue, |queue| {
        queue.context().require(CoreFeature::NativeKernels)?;
        let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
        ensure!(
            arguments.is_null() == (arguments.count() == 0),
            CL_INVALID_VALUE,
            "args must be null exactly if cb_args is zero"
        );
        let buffers = buffers.list("mem_list", CL_INVALID_VALUE)?;
        let locations = locations.list("args_mem_loc", CL_INVALID_VALUE)?;
        let mut placed = Vec::new();
        for (&handle, &location) in buffers.iter().zip(locations) {
            let offset = location.get().wrapping_sub(arguments.address());
            placed.push((offset, buffer::get(handle, "an object in mem_list", queue)?));
        }
        Command::native_kernel(function, arguments.optional().unwrap_or_default(), placed)
    })
}
