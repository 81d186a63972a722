//! `cl_intel_unified_shared_memory`.

use clift_runtime::command::Command;
use clift_runtime::context::Unified;

use crate::enqueue::Order;
use crate::prelude::*;
use crate::{context, svm};

/// The answer for every kind of allocation, the host's own included.
pub const CAPABILITIES: cl_bitfield = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

fn allocate(
    context: Handle<Context>,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<Handle<Device>>,
    properties: In<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<usize> {
    let (context, device) = (context::alive(context)?, device.map(Handle::get).transpose()?);
    let mut flags = 0;
    for (name, value) in properties.properties(CL_INVALID_PROPERTY)?.pairs() {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "property {name:#x} is not supported");
        flags = value;
    }
    context.allocate_unified(Unified { kind, device, flags, size }, alignment as usize)
}

pub extern "C" fn allocate_on_host(
    context: Handle<Context>,
    properties: In<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    status: Out<cl_int>,
) -> usize {
    let body = || allocate(context, CL_MEM_TYPE_HOST_INTEL, None, properties, size, alignment);
    boundary::produce("clHostMemAllocINTEL", context, status, body)
}

pub extern "C" fn allocate_for_device<const SHARED: bool>(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    status: Out<cl_int>,
) -> usize {
    let (function, kind) = match SHARED {
        true => ("clSharedMemAllocINTEL", CL_MEM_TYPE_SHARED_INTEL),
        false => ("clDeviceMemAllocINTEL", CL_MEM_TYPE_DEVICE_INTEL),
    };
    let device = (!SHARED || !device.is_null()).then_some(device);
    boundary::produce(function, context, status, || allocate(context, kind, device, properties, size, alignment))
}

pub extern "C" fn free<const BLOCKING: bool>(context: Handle<Context>, address: usize) -> cl_int {
    let function = if BLOCKING { "clMemBlockingFreeINTEL" } else { "clMemFreeINTEL" };
    boundary::call(function, context, || context.get()?.free_unified(address, BLOCKING))
}

pub extern "C" fn info(
    context: Handle<Context>,
    address: usize,
    name: cl_mem_info_intel,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as _;
    boundary::call("clGetMemAllocInfoINTEL", context, || {
        let unknown = (0, Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0, size: 0 });
        let (start, unified) = context.get()?.usm.find(address).unwrap_or(unknown);
        let reply = Reply::new(room, value, size);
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

pub extern "C" fn set_argument(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    boundary::call("clSetKernelArgMemPointerINTEL", kernel, || kernel.get()?.set_address(index as usize, address))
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
    Order::new(count, waits, event).call("clEnqueueMemFillINTEL", queue, |queue| {
        let fill = svm::fill_command(queue, address, pattern, pattern_size, size)?;
        Ok(fill.with_kind(CL_COMMAND_MEMFILL_INTEL))
    })
}

/// The fill of the extension's first revisions, which programs still look up.
pub extern "C" fn set_bytes(
    queue: Handle<Queue>,
    address: usize,
    value: cl_int,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueMemsetINTEL", queue, |queue| {
        Command::fill(CL_COMMAND_MEMFILL_INTEL, svm::place("dst_ptr", address, size, queue)?, &[value as u8])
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
    Order::new(count, waits, event).blocking(blocking).call("clEnqueueMemcpyINTEL", queue, |queue| {
        Ok(svm::copy_command(queue, to, from, size)?.with_kind(CL_COMMAND_MEMCPY_INTEL))
    })
}

pub extern "C" fn migrate(
    queue: Handle<Queue>,
    address: usize,
    size: usize,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueMigrateMemINTEL", queue, |queue| {
        Command::migrate(CL_COMMAND_MIGRATEMEM_INTEL, vec![svm::place("ptr", address, size, queue)?], flags)
    })
}

pub extern "C" fn advise(
    queue: Handle<Queue>,
    address: usize,
    size: usize,
    advice: cl_uint,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueMemAdviseINTEL", queue, |queue| {
        queue.context().svm.check_range("ptr", address, size)?;
        Command::advise(advice)
    })
}
