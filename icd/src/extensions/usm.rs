//! `cl_intel_unified_shared_memory`.

use clift_runtime::allocate;
use clift_runtime::command::Command;
use clift_runtime::context::Unified;

use crate::api::enqueue::Order;
use crate::api::{context, svm};
use crate::boundary::{HostCopy, HostFill, HostSet};
use crate::prelude::*;

/// The answer for every kind of allocation, the host's own included.
const CAPABILITIES: cl_bitfield = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

pub fn device_info(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let names = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
    names.contains(&name).then(|| reply.value(CAPABILITIES))
}

fn allocate(
    context: Handle<Context>,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<Handle<Device>>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<usize> {
    let context = context::alive(context)?;
    let device = device.map(Handle::get).transpose()?;
    let mut flags = 0;
    for (name, value) in properties.read(CL_INVALID_PROPERTY)?.pairs() {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "property {name:#x} is not supported");
        flags = value;
    }
    allocate::unified(&context, Unified { kind, device, flags, size }, alignment as usize)
}

pub fn allocate_on_host(
    context: Handle<Context>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    status: Out<cl_int>,
) -> usize {
    let body = || allocate(context, CL_MEM_TYPE_HOST_INTEL, None, properties, size, alignment);
    boundary::produce("clHostMemAllocINTEL", context, status, body)
}

pub fn allocate_on_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    status: Out<cl_int>,
) -> usize {
    let body = || allocate(context, CL_MEM_TYPE_DEVICE_INTEL, Some(device), properties, size, alignment);
    boundary::produce("clDeviceMemAllocINTEL", context, status, body)
}

/// A shared allocation need not name a device.
pub fn allocate_shared(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    status: Out<cl_int>,
) -> usize {
    let device = (!device.is_null()).then_some(device);
    let body = || allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment);
    boundary::produce("clSharedMemAllocINTEL", context, status, body)
}

pub fn free(context: Handle<Context>, address: Address) -> cl_int {
    boundary::call("clMemFreeINTEL", context, || allocate::free_unified(&*context.get()?, address.get(), false))
}

pub fn free_blocking(context: Handle<Context>, address: Address) -> cl_int {
    boundary::call("clMemBlockingFreeINTEL", context, || allocate::free_unified(&*context.get()?, address.get(), true))
}

pub fn info(context: Handle<Context>, address: Address, name: cl_mem_info_intel, reply: Reply) -> cl_int {
    const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as _;
    boundary::call("clGetMemAllocInfoINTEL", context, || {
        let unknown = (0, Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0, size: 0 });
        let (start, unified) = context.get()?.usm.find(address.get()).unwrap_or(unknown);
        match name {
            CL_MEM_ALLOC_TYPE_INTEL => reply.value::<cl_uint>(unified.kind),
            FLAGS => reply.value::<cl_bitfield>(unified.flags),
            CL_MEM_ALLOC_BASE_PTR_INTEL => reply.value::<usize>(start),
            CL_MEM_ALLOC_SIZE_INTEL => reply.value::<usize>(unified.size),
            CL_MEM_ALLOC_DEVICE_INTEL => reply.value(Handle::of_optional(unified.device.as_ref())),
            _ => reply.unknown(name),
        }
    })
}

pub fn set_argument(kernel: Handle<Kernel>, index: cl_uint, address: Address) -> cl_int {
    boundary::call("clSetKernelArgMemPointerINTEL", kernel, || kernel.get()?.set_address(index as usize, address.get()))
}

pub fn fill(queue: Handle<Queue>, fill: HostFill, order: Order) -> cl_int {
    order.call("clEnqueueMemFillINTEL", queue, |queue| {
        let fill = svm::fill_command(queue, fill)?;
        Ok(fill.with_kind(CL_COMMAND_MEMFILL_INTEL))
    })
}

/// The fill of the extension's first revisions, which programs still look up.
pub fn set_bytes(queue: Handle<Queue>, set: HostSet, order: Order) -> cl_int {
    order.call("clEnqueueMemsetINTEL", queue, |queue| {
        Command::fill(CL_COMMAND_MEMFILL_INTEL, set.to.shared_place("dst_ptr", queue.context())?, &[set.value as u8])
    })
}

pub fn copy(queue: Handle<Queue>, blocking: cl_bool, copy: HostCopy, order: Order) -> cl_int {
    order.blocking(blocking).call("clEnqueueMemcpyINTEL", queue, |queue| {
        Ok(svm::copy_command(queue, copy)?.with_kind(CL_COMMAND_MEMCPY_INTEL))
    })
}

pub fn migrate(queue: Handle<Queue>, range: HostRange, flags: cl_mem_migration_flags, order: Order) -> cl_int {
    order.call("clEnqueueMigrateMemINTEL", queue, |queue| {
        Command::migrate(CL_COMMAND_MIGRATEMEM_INTEL, vec![range.shared_place("ptr", queue.context())?], flags)
    })
}

pub fn advise(queue: Handle<Queue>, range: HostRange, advice: cl_uint, order: Order) -> cl_int {
    order.call("clEnqueueMemAdviseINTEL", queue, |queue| {
        queue.context().svm.check_range("ptr", range.address(), range.size())?;
        Command::advise(advice)
    })
}
