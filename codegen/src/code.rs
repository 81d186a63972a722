//! Machine code in executable pages, from either emitter.

use std::ops::Range;

use clift_ir::Location;
use memmap2::{Mmap, MmapMut};

use crate::context::Context;
use crate::{Error, HostFunction};

pub type Entry = unsafe extern "C" fn(&Context);

/// What an absolute address in the code points to.
#[derive(Clone, Copy)]
pub enum Symbol {
    /// An offset in the same code.
    Inside(usize),
    Outside(usize),
}

pub struct Code {
    pages: Mmap,
    /// In the order of addresses.
    locations: Vec<(Range<u32>, Location)>,
    /// The functions that it calls through its context.
    hosts: Vec<HostFunction>,
}

impl Code {
    /// The bytes start with the kernel.
    pub fn new(
        bytes: &[u8],
        relocations: &[(usize, Symbol)],
        locations: Vec<(Range<u32>, Location)>,
        hosts: Vec<HostFunction>,
    ) -> Result<Self, Error> {
        let no_memory = |error| Error::Memory("a kernel's code", error);
        let mut pages = MmapMut::map_anon(bytes.len()).map_err(no_memory)?;
        pages.copy_from_slice(bytes);
        for &(at, symbol) in relocations {
            let address = match symbol {
                Symbol::Inside(offset) => pages.as_ptr() as usize + offset,
                Symbol::Outside(address) => address,
            };
            pages[at..][..8].copy_from_slice(&address.to_ne_bytes());
        }
        if let Some(path) = crate::pipeline::dump_path() {
            _ = std::fs::write(path.with_extension("bin"), bytes);
        }
        let pages = pages.make_exec().map_err(no_memory)?;
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *const u8, end: *const u8);
            }
            // SAFETY: the range is mapped. Arm's instruction caches do not see writes by themselves.
            unsafe { __clear_cache(pages.as_ptr(), pages.as_ptr_range().end) };
        }
        Ok(Self { pages, locations, hosts })
    }

    pub fn entry(&self) -> Entry {
        // SAFETY: the pages start with the kernel, which was compiled with this signature.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr()) }
    }

    pub fn addresses(&self) -> Range<usize> {
        let Range { start, end } = self.pages.as_ptr_range();
        start as usize..end as usize
    }

    pub fn hosts(&self) -> u64 {
        self.hosts.as_ptr() as u64
    }

    pub fn locate(&self, address: usize) -> Option<Location> {
        let offset = u32::try_from(address.checked_sub(self.pages.as_ptr() as usize)?).ok()?;
        let (range, location) = self.locations.get(self.locations.partition_point(|entry| entry.0.end <= offset))?;
        range.contains(&offset).then_some(*location)
    }
}
