//! Shared virtual memory.

use clift_device::CoreFeature;
use clift_runtime::allocate;
use clift_runtime::command::{Command, FreeFunction};

use super::enqueue::Order;
use super::{context, transfer};
use crate::boundary::{HostCopy, HostFill, Notify, SvmFreeFunction};
use crate::prelude::*;

fn require_svm(queue: &Queue) -> Result<()> {
    queue.context().require(CoreFeature::CoarseGrainSvm)
}

pub fn allocate(context: Handle<Context>, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> usize {
    let mut allocated = 0;
    boundary::call("clSVMAlloc", context, || {
        let context = context::alive(context)?;
        context.require(CoreFeature::CoarseGrainSvm)?;
        if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 {
            context.require(CoreFeature::FineGrainBufferSvm)?;
        }
        if flags & CL_MEM_SVM_ATOMICS != 0 {
            context.require(CoreFeature::SvmAtomics)?;
        }
        allocate::svm(&context, flags, size, alignment as usize).map(|address| allocated = address)
    });
    allocated
}

pub fn free(context: Handle<Context>, address: Address) {
    boundary::call("clSVMFree", context, || allocate::free_svm(&*context.get()?, address.get()));
}

pub fn enqueue_free(
    handle: Handle<Queue>,
    addresses: Array<Address>,
    free: Notify<SvmFreeFunction>,
    order: Order,
) -> cl_int {
    order.call("clEnqueueSVMFree", handle, |queue| {
        require_svm(queue)?;
        let addresses = addresses.list("svm_pointers", CL_INVALID_VALUE)?.iter().map(|address| address.get()).collect();
        let function =
            free.get().map(|free| -> FreeFunction { Box::new(move |addresses| free.call(handle, addresses)) });
        Ok(Command::free_shared(addresses, function))
    })
}

pub fn copy(queue: Handle<Queue>, blocking: cl_bool, copy: HostCopy, order: Order) -> cl_int {
    order
        .blocking(blocking)
        .call("clEnqueueSVMMemcpy", queue, |queue| require_svm(queue).and_then(|()| copy_command(queue, copy)))
}

pub fn copy_command(queue: &Queue, copy: HostCopy) -> Result<Command> {
    let from = copy.from.shared_place("src_ptr", queue.context())?;
    let to = copy.to.shared_place("dst_ptr", queue.context())?;
    Command::copy(CL_COMMAND_SVM_MEMCPY, from, to)
}

pub fn fill(queue: Handle<Queue>, fill: HostFill, order: Order) -> cl_int {
    order.call("clEnqueueSVMMemFill", queue, |queue| require_svm(queue).and_then(|()| fill_command(queue, fill)))
}

pub fn fill_command(queue: &Queue, fill: HostFill) -> Result<Command> {
    let pattern = transfer::pattern(&fill.pattern, fill.to.address())?;
    Command::fill(CL_COMMAND_SVM_MEMFILL, fill.to.shared_place("svm_ptr", queue.context())?, pattern)
}

pub fn map(queue: Handle<Queue>, blocking: cl_bool, flags: cl_map_flags, range: HostRange, order: Order) -> cl_int {
    boundary::call("clEnqueueSVMMap", queue, || {
        let order = order.blocking(blocking);
        order
            .submit_map(queue, CL_COMMAND_SVM_MAP, flags, |queue| {
                require_svm(queue)?;
                range.shared_place("svm_ptr", queue.context())
            })
            .map(drop)
    })
}

pub fn unmap(queue: Handle<Queue>, address: Address, order: Order) -> cl_int {
    order.call("clEnqueueSVMUnmap", queue, |queue| {
        require_svm(queue)?;
        Ok(Command::unmap_shared(queue.context(), address.empty_range().shared_place("svm_ptr", queue.context())?))
    })
}

#[expect(unsafe_code)]
pub fn migrate(
    queue: Handle<Queue>,
    Parallel((addresses, sizes)): Parallel<(Array<Address>, Array<usize>)>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> cl_int {
    order.call("clEnqueueSVMMigrateMem", queue, |queue| {
        require_svm(queue)?;
        let addresses = addresses.required("svm_pointers")?.iter().enumerate();
        let places = addresses.map(|(index, &address)| {
            // A size of zero means the rest of the allocation.
            let given = sizes.get(index).copied().filter(|&size| size != 0);
            let size = given.or_else(|| queue.context().svm.room_at(address.get())).unwrap_or(0);
            // SAFETY: the size is the one that the host gave for this address, or what its allocation has.
            unsafe { address.range(size) }.shared_place("an element of svm_pointers", queue.context())
        });
        Command::migrate(CL_COMMAND_SVM_MIGRATE_MEM, places.collect::<Result<_>>()?, flags)
    })
}
