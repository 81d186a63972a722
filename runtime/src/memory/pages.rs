//! Whole pages between guards.
//!
//! Next to the usable pages lies a margin that can be read but not written, and beyond it pages that cannot be
//! touched. Real programs load a vector that hangs over a buffer's end and ignore the excess, which harms nobody.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut, MmapOptions};

use crate::device::machine::page_size;

const GUARD_PAGES: usize = 16;
const HUGE_PAGE: usize = 2 << 20;

/// Guards split a mapping in five, and Linux allows a process 65,530. Later mappings go without.
const MOST_GUARDED: usize = 4096;
static LIVE: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Pages {
    _mapping: MmapMut,
    start: usize,
    size: usize,
}

impl Pages {
    /// Maps at least `size` bytes of zeros, which take no memory until they are touched.
    pub fn new(size: usize) -> io::Result<Self> {
        Self::aligned(size, page_size())
    }

    /// As `new`, for data that will be used in full: huge pages save most of its page faults and TLB misses.
    pub fn dense(size: usize) -> io::Result<Self> {
        if size < HUGE_PAGE {
            return Self::new(size);
        }
        let pages = Self::aligned(size, HUGE_PAGE)?;
        // Linux may have no huge pages, and then small ones serve.
        let _ = pages._mapping.advise(Advice::HugePage);
        Ok(pages)
    }

    fn aligned(size: usize, alignment: usize) -> io::Result<Self> {
        let page = page_size();
        let padding = (GUARD_PAGES + 1) * page;
        let size = size.checked_next_multiple_of(page).ok_or(io::ErrorKind::OutOfMemory)?;
        let total = size.checked_add(2 * padding + alignment - page).ok_or(io::ErrorKind::OutOfMemory)?;
        let mut mapping = MmapOptions::new().len(total).map_anon()?;
        let first = mapping.as_mut_ptr() as usize;
        let start = (first + padding).next_multiple_of(alignment);
        let end = start + size;
        let pages = Self { _mapping: mapping, start, size };
        if LIVE.fetch_add(1, Ordering::Relaxed) < MOST_GUARDED {
            for (range, rights) in [
                (first..start - page, libc::PROT_NONE),
                (start - page..start, libc::PROT_READ),
                (end..end + page, libc::PROT_READ),
                (end + page..first + total, libc::PROT_NONE),
            ] {
                // SAFETY: the range is in our mapping, which is never used as a slice.
                if unsafe { libc::mprotect(range.start as *mut _, range.len(), rights) } != 0 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        Ok(pages)
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.size
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        LIVE.fetch_sub(1, Ordering::Relaxed);
    }
}
