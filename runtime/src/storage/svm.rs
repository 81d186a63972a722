//! Shared virtual memory. Kernels run in the host's address space, so every allocation is fine-grained with atomics.

use std::collections::BTreeMap;
use std::ops::Range;

use clift_device::Description;
use clift_system::memory;
use clift_system::sync::Lock;
use opencl_sys::*;

use super::allocation::Allocation;
use super::flags::MemFlags;
use super::mapping::{Mapping, Mappings};
use crate::{Result, ensure};

/// A context's allocations, by address.
#[derive(Default)]
pub struct SvmHeap(Lock<BTreeMap<usize, Shared>>);

struct Shared {
    _allocation: Allocation,
    /// The bytes that the host asked for.
    size: usize,
    mappings: Mappings,
}

impl SvmHeap {
    pub fn allocate(
        &self,
        flags: cl_svm_mem_flags,
        size: usize,
        alignment: usize,
        device: &Description,
    ) -> Result<usize> {
        let access = MemFlags::parse(flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS))?;
        ensure!(MemFlags::KERNEL_ACCESS.contains(access), CL_INVALID_VALUE, "flags {flags:#x} has bits for buffers");
        let coarse_atomics = flags & CL_MEM_SVM_ATOMICS != 0 && flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0;
        ensure!(!coarse_atomics, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
        let aligned = alignment.count_ones() <= 1 && alignment <= memory::page_size();
        ensure!(aligned, CL_INVALID_VALUE, "alignment is {alignment}, not a power of two up to the size of a page");
        let mut allocation = Allocation::new(size, alignment, &device.limits)?;
        if device.liberties.junk {
            allocation.fill_with_junk();
        }
        let address = allocation.address();
        self.0.lock().insert(address, Shared { _allocation: allocation, size, mappings: Mappings::default() });
        Ok(address)
    }

    pub fn free(&self, address: usize) -> Result<()> {
        let freed = self.0.lock().remove(&address);
        ensure!(freed.is_some() || address == 0, CL_INVALID_VALUE, "{address:#x} is no SVM allocation of the context");
        Ok(())
    }

    /// The allocation that holds an address.
    pub fn extent_at(&self, address: usize) -> Option<Range<usize>> {
        self.with_holder(address, |start, shared| start..start + shared.size)
    }

    /// The host's own memory is always its to use, so only mappings of allocations are recorded.
    pub(crate) fn add_mapping(&self, address: usize, mapping: Mapping) {
        self.with_holder(address, |_, shared| shared.mappings.add(address, mapping));
    }

    pub(crate) fn remove_mapping(&self, address: usize) -> Option<Mapping> {
        self.with_holder(address, |_, shared| shared.mappings.remove(address))?
    }

    /// Calls `action` with the start of the allocation that holds an address, and that allocation.
    fn with_holder<T>(&self, address: usize, action: impl FnOnce(usize, &mut Shared) -> T) -> Option<T> {
        let mut allocations = self.0.lock();
        let (&start, shared) = allocations.range_mut(..=address).next_back()?;
        (address - start < shared.size).then(|| action(start, shared))
    }

    /// The bytes from `address` to the end of its allocation, if it is in one.
    pub fn room_at(&self, address: usize) -> Option<usize> {
        self.extent_at(address).map(|extent| extent.end - address)
    }

    /// Checks what can be known of a range: memory from the host's own allocator is shared too.
    pub fn check_range(&self, name: &str, address: usize, size: usize) -> Result<()> {
        ensure!(address != 0, CL_INVALID_VALUE, "{name} is null");
        let room = self.room_at(address).unwrap_or(usize::MAX - address);
        ensure!(size <= room, CL_INVALID_VALUE, "size is {size}, but {name} has {room} bytes");
        Ok(())
    }
}
