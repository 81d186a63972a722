//! `cl_khr_command_buffer_multi_device`.

use clift_runtime::command_buffer::{CommandBuffer, Dispatch};

use super::buffer::host_queues;
use crate::prelude::*;

const PLATFORM_CAPABILITIES: cl_bitfield = CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR
    | CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR
    | CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR;

pub fn platform_info(name: cl_platform_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR).then(|| reply.value(PLATFORM_CAPABILITIES))
}

pub fn device_info(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR => reply.value::<cl_uint>(1),
        CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR => reply.value(Handle::of(Device::root())),
        _ => return None,
    })
}

/// Commands of a command buffer, and the places for their counterparts in its copy.
type Commands = Parallel<(Array<Handle<Dispatch>>, OutArray<Handle<Dispatch>>)>;

pub fn remap(
    buffer: Handle<CommandBuffer>,
    automatic: cl_bool,
    queues: Array<Handle<Queue>>,
    Parallel((handles, counterparts)): Commands,
    status: Out<cl_int>,
) -> Handle<CommandBuffer> {
    boundary::create("clRemapCommandBufferKHR", buffer, status, || {
        let buffer = buffer.get()?;
        let queues = host_queues(queues)?;
        let given = queues.len();
        let recorded = buffer.queues().len();
        let matched = automatic != CL_FALSE || given == recorded;
        ensure!(matched, CL_INVALID_VALUE, "num_queues is {given}, but command_buffer has {recorded}");
        let answerable = counterparts.is_null() == (handles.count() == 0);
        ensure!(answerable, CL_INVALID_VALUE, "handles_ret must be null exactly if num_handles is zero");
        let named: Option<Vec<_>> = handles.list("handles", CL_INVALID_VALUE)?.iter().map(|it| it.try_get()).collect();
        let named = named.ok_or_else(|| error!(CL_INVALID_VALUE, "a handle is not live"))?;
        let (copy, copied) = buffer.remap(queues, &named)?;
        counterparts.set_each(copied.iter().map(Handle::of));
        Ok(copy)
    })
}
