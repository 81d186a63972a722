//! Makes pipes.

use std::fmt::Display;
use std::sync::Arc;

use clift_device::BASE_ALIGNMENT;
use opencl_sys::*;

use super::{Kind, Memory, Storage};
use crate::pipe::Pipe;
use crate::storage::{Allocation, MemFlags};
use crate::{Context, Result, ensure, error};

impl Memory {
    pub fn new_pipe(context: Arc<Context>, flags: cl_mem_flags, packet_size: u32, capacity: u32) -> Result<Arc<Self>> {
        let allowed = MemFlags::READ_WRITE | MemFlags::HOST_NO_ACCESS;
        ensure!(flags & !allowed.bits() == 0, CL_INVALID_VALUE, "flags {flags:#x} has bits that a pipe cannot have");
        let flags = if flags == 0 { allowed } else { MemFlags::parse(flags)? };
        let most = context.limits().pipe_packet;
        let sized = (1..=most).contains(&packet_size);
        ensure!(sized, CL_INVALID_PIPE_SIZE, "pipe_packet_size is {packet_size}, not from 1 to {most}");
        ensure!(capacity > 0, CL_INVALID_PIPE_SIZE, "pipe_max_packets is zero");

        let size = packet_size as usize * capacity as usize;
        let failed =
            |reason: &dyn Display| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "cannot allocate the pipe: {reason}");
        let allocation = Allocation::new(size, BASE_ALIGNMENT, context.limits()).map_err(|reason| failed(&reason))?;
        let pipe = Pipe::new(packet_size, capacity, allocation.address()).map_err(|reason| failed(&reason))?;
        Ok(Self::new(context, Kind::Pipe(Box::new(pipe)), flags, Vec::new(), Storage::Own(allocation), size))
    }
}
