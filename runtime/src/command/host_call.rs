//! Commands that call the host's code: native kernels, and the freeing of shared virtual memory.

use std::sync::Arc;

use opencl_sys::*;

use super::effect::{Access, Effect, Target};
use super::work::{Activity, Command, Execution, Thread, Work};
use crate::storage::Layout;
use crate::{Context, Memory, Result, ensure};

/// A native kernel. It gets a copy of its arguments that is aligned as `malloc` would align it, or null if it has none.
pub type NativeFunction = extern "C" fn(*mut u128);

/// The host's own way to free some addresses.
pub type FreeFunction = Box<dyn Fn(&mut [usize]) + Send + Sync>;

const POINTER_SIZE: usize = size_of::<usize>();

impl Command {
    /// Each buffer comes with the offset in `arguments` that gets its address.
    pub fn native_kernel(
        function: NativeFunction,
        arguments: &[u8],
        buffers: Vec<(usize, Arc<Memory>)>,
    ) -> Result<Self> {
        let inside = buffers.iter().all(|(offset, _)| offset.saturating_add(POINTER_SIZE) <= arguments.len());
        ensure!(inside, CL_INVALID_VALUE, "args_mem_loc points outside args");
        Ok(Self::new(CL_COMMAND_NATIVE_KERNEL, NativeKernel { function, arguments: arguments.into(), buffers }))
    }

    /// Without a function of the host's, the addresses are allocations of the queue's context.
    pub fn free_shared(addresses: Vec<usize>, function: Option<FreeFunction>) -> Self {
        Self::new(CL_COMMAND_SVM_FREE, Free { addresses, function })
    }
}

struct NativeKernel {
    function: NativeFunction,
    arguments: Vec<u8>,
    buffers: Vec<(usize, Arc<Memory>)>,
}

impl Work for NativeKernel {
    fn effects(&self, _: &Context, visit: &mut dyn FnMut(Effect)) {
        self.buffers.iter().for_each(|(_, buffer)| visit(Effect::on_whole(buffer, Access::Modify)));
    }

    fn thread(&self) -> Thread {
        Thread::Runner
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Other
    }

    fn run(&self, _: &Execution) -> Result<()> {
        let size = self.arguments.len();
        let mut block = vec![0u128; size.div_ceil(size_of::<u128>())];
        let bytes = &mut bytemuck::cast_slice_mut(&mut block)[..size];
        bytes.copy_from_slice(&self.arguments);
        for (offset, buffer) in &self.buffers {
            bytes[*offset..][..POINTER_SIZE].copy_from_slice(&buffer.address().to_ne_bytes());
        }
        (self.function)(if size == 0 { std::ptr::null_mut() } else { block.as_mut_ptr() });
        Ok(())
    }
}

struct Free {
    addresses: Vec<usize>,
    function: Option<FreeFunction>,
}

impl Work for Free {
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect)) {
        // The host's own function may keep the memory in a pool, and calls `clSVMFree` if it does not.
        for &address in self.addresses.iter().filter(|_| self.function.is_none()) {
            // The size of the host's own memory is unknown, and so is that of an allocation that has been freed by now.
            let layout = Layout::linear(0, context.svm.room_at(address).unwrap_or(0));
            visit(Effect { target: Target::Address(address), layout, access: Access::Free, argument: None });
        }
    }

    fn thread(&self) -> Thread {
        Thread::Runner
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Other
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        match &self.function {
            Some(function) => function(&mut self.addresses.clone()),
            None => self.addresses.iter().try_for_each(|&address| execution.context.free_svm(address))?,
        }
        Ok(())
    }
}
