//! Shared virtual memory.

use clift_runtime::command::{Command, FreeFunction, Place};

use crate::enqueue::Order;
use crate::prelude::*;
use crate::{context, transfer};

pub fn place(name: &str, address: usize, size: usize, queue: &Queue) -> Result<Place> {
    // SAFETY: the specification has the host keep shared memory until the commands that use it have ended.
    unsafe { Place::shared(queue.context(), name, address, size) }
}

pub extern "C" fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    let mut allocated = 0;
    boundary::call("clSVMAlloc", context, || {
        context::alive(context)?.allocate_svm(flags, size, alignment as usize).map(|address| allocated = address)
    });
    allocated
}

pub extern "C" fn free(context: Handle<Context>, address: usize) {
    boundary::call("clSVMFree", context, || context.get()?.free_svm(address));
}

pub extern "C" fn enqueue_free(
    handle: Handle<Queue>,
    address_count: cl_uint,
    addresses: In<usize>,
    free: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>,
    data: UserData,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueSVMFree", handle, |_| {
        let addresses = addresses.list("svm_pointers", address_count, CL_INVALID_VALUE)?.to_vec();
        let function = free.map(|free| -> FreeFunction {
            Box::new(move |addresses| free(handle, address_count, addresses.as_mut_ptr(), data))
        });
        Ok(Command::free_shared(addresses, function))
    })
}

pub extern "C" fn copy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    to: usize,
    from: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event)
        .blocking(blocking)
        .call("clEnqueueSVMMemcpy", queue, |queue| copy_command(queue, to, from, size))
}

pub fn copy_command(queue: &Queue, to: usize, from: usize, size: usize) -> Result<Command> {
    Command::copy(CL_COMMAND_SVM_MEMCPY, place("src_ptr", from, size, queue)?, place("dst_ptr", to, size, queue)?)
}

pub extern "C" fn fill(
    queue: Handle<Queue>,
    address: usize,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event)
        .call("clEnqueueSVMMemFill", queue, |queue| fill_command(queue, address, pattern, pattern_size, size))
}

pub fn fill_command(
    queue: &Queue,
    address: usize,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Command> {
    let pattern = transfer::pattern(&pattern, pattern_size, address)?;
    Command::fill(CL_COMMAND_SVM_MEMFILL, place("svm_ptr", address, size, queue)?, pattern)
}

pub extern "C" fn map(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    address: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    boundary::call("clEnqueueSVMMap", queue, || {
        let order = Order::new(count, waits, event).blocking(blocking);
        order.submit_map(queue, CL_COMMAND_SVM_MAP, flags, |queue| place("svm_ptr", address, size, queue)).map(drop)
    })
}

pub extern "C" fn unmap(
    queue: Handle<Queue>,
    address: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueSVMUnmap", queue, |queue| {
        Ok(Command::unmap_shared(queue.context(), place("svm_ptr", address, 0, queue)?))
    })
}

pub extern "C" fn migrate(
    queue: Handle<Queue>,
    address_count: cl_uint,
    addresses: In<usize>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueSVMMigrateMem", queue, |queue| {
        let addresses = addresses.required("svm_pointers", address_count as usize)?.iter().enumerate();
        let places = addresses.map(|(index, &address)| {
            // A size of zero means the rest of the allocation.
            let size = sizes.at(index).filter(|&size| size != 0).or_else(|| queue.context().svm.room_at(address));
            place("an element of svm_pointers", address, size.unwrap_or(0), queue)
        });
        Command::migrate(CL_COMMAND_SVM_MIGRATE_MEM, places.collect::<Result<_>>()?, flags)
    })
}
