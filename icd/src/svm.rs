//! Shared virtual memory.

use clift_runtime::command::{Command, Place};
use clift_runtime::memory::HostAccess;

use crate::enqueue::Order;
use crate::prelude::*;
use crate::{context, memory, transfer};

pub fn place(name: &str, address: usize, size: usize, queue: &Queue) -> Result<Place> {
    queue.context().svm.check_range(name, address, size)?;
    // SAFETY: the specification has the host keep shared memory until the commands that use it have ended.
    unsafe { Place::host(name, address, size) }
}

pub extern "C" fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    let mut allocated = 0;
    boundary::call("clSVMAlloc", context, || {
        context::alive(context)?.svm.allocate(flags, size, alignment as usize).map(|address| allocated = address)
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
        Ok(Command::call(CL_COMMAND_SVM_FREE, move |execution| match free {
            Some(free) => {
                free(handle, address_count, addresses.clone().as_mut_ptr(), data);
                Ok(())
            }
            None => addresses.iter().try_for_each(|&address| execution.queue.context().free_svm(address)),
        }))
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
    Order::new(count, waits, event).blocking(blocking).call("clEnqueueSVMMap", queue, |queue| {
        HostAccess::of_map(flags)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is zero");
        queue.context().svm.check_range("svm_ptr", address, size)?;
        Ok(Command::empty(CL_COMMAND_SVM_MAP))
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
        queue.context().svm.check_range("svm_ptr", address, 0)?;
        Ok(Command::empty(CL_COMMAND_SVM_UNMAP))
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
        for (index, &address) in addresses.required("svm_pointers", address_count as usize)?.iter().enumerate() {
            queue.context().svm.check_range("an element of svm_pointers", address, sizes.at(index).unwrap_or(0))?;
        }
        memory::check_migration_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
    })
}
