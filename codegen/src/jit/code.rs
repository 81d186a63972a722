//! Machine code in executable pages, from either back end.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use clift_abi::HostFunction;
use clift_ir::Location;
use memmap2::{Mmap, MmapMut};

use crate::backend::object::{ObjectCode, Symbol};
use crate::context::TaskContext;
use crate::error::Error;

pub type TaskFunction = unsafe extern "C" fn(&TaskContext);

pub struct LoadedCode {
    pages: Arc<Mmap>,
    /// What keeps the code known to a debugger.
    announcement: Option<Box<dyn Any + Send + Sync>>,
    /// The source location of each range of offsets, in ascending order.
    locations: Vec<(Range<u32>, Location)>,
    /// The functions that the code calls through its task's context.
    hosts: Vec<HostFunction>,
}

impl LoadedCode {
    pub fn new(object: &ObjectCode) -> Result<Self, Error> {
        let ObjectCode { bytes, relocations, locations, hosts, .. } = object;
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
        let pages = pages.make_exec().map_err(no_memory)?;
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *const u8, end: *const u8);
            }
            // SAFETY: the range is mapped. Arm's instruction caches do not see writes by themselves.
            unsafe { __clear_cache(pages.as_ptr(), pages.as_ptr_range().end) };
        }
        Ok(Self { pages: Arc::new(pages), announcement: None, locations: locations.clone(), hosts: hosts.clone() })
    }

    /// The pages then stay mapped for ever. gdb forgets code without taking its breakpoints out, and would later take them to
    /// be set in other code at the same address.
    pub fn keep_announcement(&mut self, announcement: Box<dyn Any + Send + Sync>) {
        self.announcement = Some(announcement);
        std::mem::forget(self.pages.clone());
    }

    pub fn bytes(&self) -> &[u8] {
        &self.pages
    }

    pub fn entry(&self) -> TaskFunction {
        // SAFETY: the pages start with the kernel, which was compiled with this signature.
        unsafe { std::mem::transmute::<*const u8, TaskFunction>(self.pages.as_ptr()) }
    }

    pub fn addresses(&self) -> Range<usize> {
        let Range { start, end } = self.pages.as_ptr_range();
        start as usize..end as usize
    }

    pub fn hosts(&self) -> u64 {
        self.hosts.as_ptr() as u64
    }

    /// The place in the source of the instruction at this address, or else of the nearest that has one. Also gives the
    /// distance to that instruction in bytes.
    pub fn locate(&self, address: usize) -> Option<(Location, u32)> {
        let offset = address.checked_sub(self.pages.as_ptr() as usize).filter(|&offset| offset < self.pages.len())?;
        let offset = offset as u32;
        let next = self.locations.partition_point(|(range, _)| range.end <= offset);
        let with_distance = |(range, location): &(Range<u32>, Location)| {
            (*location, range.start.saturating_sub(offset).max((offset + 1).saturating_sub(range.end)))
        };
        let neighbours = self.locations[next.saturating_sub(1)..].iter().take(2);
        neighbours.map(with_distance).min_by_key(|&(_, distance)| distance)
    }
}
