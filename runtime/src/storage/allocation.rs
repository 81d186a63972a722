//! The device's heap. It lies apart from the host's, so that a kernel's overrun cannot corrupt `malloc`.
//!
//! A small allocation is a block in a slab of equal blocks. A large one has pages of its own and ends at their guard.
//! Programs make and release temporaries in loops, so the newest released pages, empty slabs among them, are kept for
//! reuse.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU64, Ordering};

use clift_device::Limits;
use clift_system::fork::PerProcess;
use clift_system::memory;
use clift_system::pages::{Pages, Purpose};
use clift_system::sync::Lock;
use opencl_sys::{CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE};

use super::junk::fill_with_junk;
use crate::{Result, ensure, error};

const LARGEST_BLOCK: usize = 128 << 10;
const SLAB_SIZE: usize = 1 << 20;
/// Blocks in one slab.
const MOST_BLOCKS: usize = 512;
const MOST_SPARES: usize = 32;
const MOST_SPARE_BYTES: u64 = 256 << 20;

static BYTES_IN_USE: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Heap {
    /// By their start.
    slabs: BTreeMap<usize, Slab>,
    /// The starts of the slabs that have a free block, by the logarithm of their blocks' size.
    with_room: [BTreeSet<usize>; LARGEST_BLOCK.ilog2() as usize + 1],
    /// Released pages, the oldest first.
    spares: VecDeque<Pages>,
}

struct Slab {
    pages: Pages,
    blocks_in_use: usize,
    /// Blocks that have been released. If there are none, those in use are the slab's first.
    released: Vec<usize>,
}

fn heap() -> MutexGuard<'static, Heap> {
    static HEAP: PerProcess<Lock<Heap>> = PerProcess::new();
    HEAP.get(Lock::default).lock()
}

impl Heap {
    fn take_block(&mut self, size: usize) -> io::Result<usize> {
        let class = size.ilog2() as usize;
        let start = match self.with_room[class].first() {
            Some(&start) => start,
            None => self.add_slab(size)?,
        };
        let slab = self.slabs.get_mut(&start).expect("a slab with room is in the heap");
        let block = slab.released.pop().unwrap_or(start + slab.blocks_in_use * size);
        slab.blocks_in_use += 1;
        if slab.blocks_in_use * size == slab.pages.size() {
            self.with_room[class].remove(&start);
        }
        Ok(block)
    }

    /// Gives the new slab's start.
    fn add_slab(&mut self, block_size: usize) -> io::Result<usize> {
        let size = SLAB_SIZE.min(block_size * MOST_BLOCKS);
        let pages = self.take_spare(size).map_or_else(|| Pages::new(size, Purpose::Dense), Ok)?;
        let start = pages.start();
        self.slabs.insert(start, Slab { pages, blocks_in_use: 0, released: Vec::new() });
        self.with_room[block_size.ilog2() as usize].insert(start);
        Ok(start)
    }

    /// Gives the slab's pages if that was its last block.
    fn release_block(&mut self, block: usize, size: usize) -> Option<Pages> {
        // A forked child has none of its parent's slabs.
        let (&start, slab) = self.slabs.range_mut(..=block).next_back().filter(|(_, slab)| block < slab.pages.end())?;
        let with_room = &mut self.with_room[size.ilog2() as usize];
        slab.blocks_in_use -= 1;
        if slab.blocks_in_use == 0 {
            with_room.remove(&start);
            return self.slabs.remove(&start).map(|slab| slab.pages);
        }
        slab.released.push(block);
        with_room.insert(start);
        None
    }

    fn take_spare(&mut self, size: usize) -> Option<Pages> {
        let size = size.next_multiple_of(memory::page_size());
        let index = self.spares.iter().rposition(|pages| pages.size() == size)?;
        self.spares.remove(index)
    }

    /// Returns the pages that no longer fit, for the caller to unmap outside the lock.
    fn keep_spare(&mut self, pages: Pages) -> Vec<Pages> {
        let budget = MOST_SPARE_BYTES.min(memory::usable_bytes() / 16) as usize;
        if pages.size() > budget {
            return vec![pages];
        }
        self.spares.push_back(pages);
        let mut surplus = Vec::new();
        while self.spares.len() > MOST_SPARES || self.spares.iter().map(Pages::size).sum::<usize>() > budget {
            surplus.extend(self.spares.pop_front());
        }
        surplus
    }
}

/// Device memory, with unspecified contents.
pub struct Allocation {
    address: usize,
    /// The size of the block, or the bytes in use at the end of `pages`.
    size: usize,
    pages: Option<Pages>,
    /// Whether the bytes count as in use.
    is_counted: bool,
}

impl Allocation {
    pub fn check_size(size: usize, limits: &Limits) -> Result<()> {
        let most = limits.allocation;
        ensure!((1..=most).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "size is {size}, not from 1 to {most}");
        Ok(())
    }

    /// `alignment` is a power of two, no greater than a page.
    pub fn new(size: usize, alignment: usize, limits: &Limits) -> Result<Self> {
        Self::check_size(size, limits)?;
        let size = size.next_multiple_of(alignment.max(limits.base_alignment));
        let failed = |reason| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "cannot allocate {size} bytes: {reason}");
        let allocation = if size <= LARGEST_BLOCK {
            let size = size.next_power_of_two();
            Self { address: heap().take_block(size).map_err(failed)?, size, pages: None, is_counted: true }
        } else {
            let spare = heap().take_spare(size);
            let pages = spare.map_or_else(|| Pages::new(size, Purpose::Dense), Ok).map_err(failed)?;
            Self { address: pages.end() - size, size, pages: Some(pages), is_counted: true }
        };
        let in_use = BYTES_IN_USE.fetch_add(allocation.size as u64, Ordering::Relaxed);
        let fits = in_use + allocation.size as u64 <= limits.global_memory;
        ensure!(fits, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} more bytes would pass CL_DEVICE_GLOBAL_MEM_SIZE");
        Ok(allocation)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// The pages that end with this allocation, if it has them to itself.
    pub(super) fn pages(&self) -> Option<&Pages> {
        self.pages.as_ref()
    }

    #[allow(unsafe_code)]
    pub fn fill_with_junk(&mut self) {
        // SAFETY: the bytes are this allocation's own.
        unsafe { fill_with_junk(self.addresses()) };
    }

    /// Gives the bytes back to the device's global memory, though their addresses stay taken.
    pub(super) fn stop_counting(&mut self) {
        if std::mem::take(&mut self.is_counted) {
            BYTES_IN_USE.fetch_sub(self.size as u64, Ordering::Relaxed);
        }
    }

    /// The bytes of all of the process's allocations.
    pub fn bytes_in_use() -> u64 {
        BYTES_IN_USE.load(Ordering::Relaxed)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.stop_counting();
        let released = self.pages.take().or_else(|| heap().release_block(self.address, self.size));
        if let Some(pages) = released {
            let surplus = heap().keep_spare(pages);
            drop(surplus);
        }
    }
}
