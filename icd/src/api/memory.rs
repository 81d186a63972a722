//! The calls that take a memory object of any kind.

use clift_device::Extension;
use clift_runtime::allocate;
use clift_runtime::command::{Command, Place};

use super::enqueue::Order;
use crate::boundary::{Notify, ObjectFunction, reference_counting};
use crate::prelude::*;

reference_counting!(Memory, "MemObject");

pub fn info(handle: Handle<Memory>, name: cl_mem_info, reply: Reply) -> cl_int {
    boundary::call("clGetMemObjectInfo", handle, || {
        let memory = handle.get()?;
        let has_addresses = || memory.context().features().has_extension(Extension::BufferDeviceAddress);
        match name {
            CL_MEM_TYPE => reply.value::<cl_mem_object_type>(memory.object_type()),
            CL_MEM_FLAGS => reply.value::<cl_mem_flags>(memory.flags().bits()),
            CL_MEM_SIZE => reply.value::<usize>(memory.size()),
            CL_MEM_HOST_PTR => reply.value::<usize>(memory.host_pointer().unwrap_or(0)),
            CL_MEM_MAP_COUNT => reply.value(memory.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_MEM_CONTEXT => reply.value(Handle::of(memory.context())),
            CL_MEM_ASSOCIATED_MEMOBJECT => reply.value(Handle::of_optional(memory.parent().map(|(parent, _)| parent))),
            CL_MEM_OFFSET => reply.value::<usize>(memory.parent().map_or(0, |(_, offset)| offset)),
            CL_MEM_USES_SVM_POINTER => reply.boolean(memory.uses_svm()),
            CL_MEM_PROPERTIES => reply.slice(memory.properties()),
            CL_MEM_DEVICE_ADDRESS_EXT if has_addresses() => {
                reply.slice(&vec![memory.device_address()?; memory.context().devices().len()])
            }
            _ => reply.unknown(name),
        }
    })
}

pub fn set_destructor_callback(handle: Handle<Memory>, notify: Notify<ObjectFunction>) -> cl_int {
    boundary::call("clSetMemObjectDestructorCallback", handle, || {
        let memory = handle.get()?;
        let callback = notify.required()?;
        allocate::add_destructor(&memory, move || callback.call(handle));
        Ok(())
    })
}

pub fn unmap(queue: Handle<Queue>, memory: Handle<Memory>, address: Address, order: Order) -> cl_int {
    order.call("clEnqueueUnmapMemObject", queue, |queue| {
        Command::unmap(&memory.get_in("memobj", queue.context())?, address.get())
    })
}

pub const MIGRATE_EXT: cl_command_type = CL_COMMAND_MIGRATE_MEM_OBJECT_EXT as _;

/// The core call and `cl_ext_migrate_memobject`'s differ in their command's type.
pub fn migrate<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    objects: Array<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> cl_int {
    order.call("clEnqueueMigrateMemObjects", queue, |queue| {
        let place =
            |object: &Handle<Memory>| object.get_in("an object in mem_objects", queue.context()).map(Place::whole);
        let places = objects.required("mem_objects")?.iter().map(place);
        Command::migrate(KIND, places.collect::<Result<_>>()?, flags)
    })
}
