//! Unified shared memory. All three kinds are allocations of the SVM heap, and differ only in what queries say of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use clift_device::BASE_ALIGNMENT;
use clift_system::sync::Lock;
use opencl_sys::*;

use super::Context;
use crate::storage::Grain;
use crate::{Device, Result, ensure};

/// What the host asked for.
#[derive(Clone)]
pub struct Unified {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
    pub size: usize,
}

/// A context's unified allocations, by address.
#[derive(Default)]
pub struct UsmTable(Lock<BTreeMap<usize, Unified>>);

impl UsmTable {
    /// The allocation that holds an address, and its start.
    pub fn find(&self, address: usize) -> Option<(usize, Unified)> {
        let table = self.0.lock();
        let (&start, unified) = table.range(..=address).next_back()?;
        (address - start < unified.size).then(|| (start, unified.clone()))
    }
}

impl Context {
    pub(crate) fn allocate_unified(&self, unified: Unified, alignment: usize) -> Result<usize> {
        const PLACEMENTS: cl_mem_alloc_flags_intel =
            CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
        unified.device.iter().try_for_each(|device| self.check_device(device))?;
        let aligned = alignment.count_ones() <= 1 && alignment <= BASE_ALIGNMENT;
        ensure!(aligned, CL_INVALID_VALUE, "alignment is {alignment}, not a power of two up to {BASE_ALIGNMENT}");
        let flags = unified.flags;
        let known = flags & !(PLACEMENTS | CL_MEM_ALLOC_WRITE_COMBINED_INTEL) == 0;
        let placeable = (flags & PLACEMENTS).count_ones() <= u32::from(unified.kind == CL_MEM_TYPE_SHARED_INTEL);
        ensure!(known && placeable, CL_INVALID_PROPERTY, "flags {flags:#x} do not suit this kind of allocation");
        let address = self.svm.allocate(Grain::Fine, 0, unified.size, alignment, self.description())?;
        self.usm.0.lock().insert(address, unified);
        Ok(address)
    }

    /// Any command may use any allocation, so a blocking free waits for all that the context's queues hold.
    pub(crate) fn wait_for_users_of_unified(&self, address: usize) {
        if self.usm.0.lock().contains_key(&address) {
            self.queues.alive().iter().for_each(|queue| queue.wait_until_idle());
        }
    }

    pub(crate) fn free_unified(&self, address: usize) -> Result<()> {
        if address == 0 {
            return Ok(());
        }
        let freed = self.usm.0.lock().remove(&address);
        ensure!(freed.is_some(), CL_INVALID_VALUE, "ptr is not the start of a unified allocation of the context");
        self.svm.free(address)
    }

    pub(crate) fn allocate_svm(&self, flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
        let grain = if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0 { Grain::Coarse } else { Grain::Fine };
        self.svm.allocate(grain, flags, size, alignment, self.description())
    }

    /// Notes that the host is about to learn of a command's end, and may then look at shared memory.
    pub(crate) fn hide_svm_from_host(&self) {
        if !self.description().has_unified_memory {
            self.svm.hide_from_host();
        }
    }

    pub(crate) fn free_svm(&self, address: usize) -> Result<()> {
        ensure!(self.usm.find(address).is_none(), CL_INVALID_VALUE, "{address:#x} is unified memory, not SVM");
        self.svm.free(address)
    }
}
