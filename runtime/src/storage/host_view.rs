//! Where the host sees the bytes of a device that has memory of its own. Maps and unmaps copy between the two.

use std::sync::OnceLock;

use clift_system::pages::{Pages, Purpose};
use clift_system::sync::Lock;
use opencl_sys::CL_MAP_FAILURE;

use crate::{Result, error};

/// The host's side of a memory object. Its bytes lie at the same offsets as the device's.
pub enum HostView {
    /// The address that came with `CL_MEM_USE_HOST_PTR`.
    Given(usize),
    Staging(Staging),
}

#[derive(Default)]
pub struct Staging {
    /// Made for the first mapping.
    pages: OnceLock<Pages>,
    /// The mappings that the host has been given and whose unmap has not run.
    open_mappings: Lock<usize>,
}

impl HostView {
    /// Notes a new mapping of an object of this size.
    pub fn open_mapping(&self, size: usize) -> Result<()> {
        let Self::Staging(staging) = self else { return Ok(()) };
        let mut open_mappings = staging.open_mappings.lock();
        if staging.pages.get().is_none() {
            let failed = |reason| error!(CL_MAP_FAILURE, "cannot allocate {size} bytes for the mapping: {reason}");
            _ = staging.pages.set(Pages::new(size, Purpose::Dense).map_err(failed)?);
        }
        *open_mappings += 1;
        Ok(())
    }

    /// Notes the end of a mapping. Calls `spoil` if the bytes are the driver's and no other mapping can be using them.
    pub fn close_mapping(&self, spoil: impl FnOnce()) {
        if let Self::Staging(staging) = self {
            let mut open_mappings = staging.open_mappings.lock();
            *open_mappings -= 1;
            if *open_mappings == 0 {
                spoil();
            }
        }
    }

    /// The address of the object's first byte. A staging area has none before its first mapping.
    pub fn address(&self) -> usize {
        match self {
            Self::Given(address) => *address,
            Self::Staging(staging) => staging.pages.get().map_or(0, Pages::start),
        }
    }
}
