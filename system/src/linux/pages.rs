//! Whole pages between guards.
//!
//! Next to the usable pages lies a margin that can be read but not written, and beyond it pages that cannot be
//! touched. Real programs load a vector that hangs over a buffer's end and ignore the excess, which harms nobody.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut, MmapOptions};

use super::memory::page_size;

const GUARD_PAGES: usize = 16;
const HUGE_PAGE: usize = 2 << 20;

/// Staggering puts one huge page's worth of data on small pages. An estimate of the size that can bear that.
const LEAST_STAGGERED: usize = 2 * HUGE_PAGE;

/// Guards split a mapping in five, and Linux allows a process 65,530. Data beyond this many mappings goes without.
const MOST_GUARDED_DATA: usize = 4096;
static LIVE_DATA: AtomicUsize = AtomicUsize::new(0);

/// What pages are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Data that will be used in full. Huge pages save most of its page faults and TLB misses.
    Dense,
    /// Data of which little may be touched. It can be larger than the machine's memory.
    Sparse,
    /// A thread's own memory. There are few threads, so it always has guards.
    Thread,
}

/// How far into a huge page the next large mapping starts.
///
/// Arrays that start at the same place in their huge pages have the same low bits in their physical addresses. Their
/// elements then compete for the caches' sets, and the CPU makes a load from one wait for a store to another. A stencil
/// can take twice as long.
fn next_stagger() -> usize {
    /// An odd number of pages, which is unlikely to be a multiple of a row.
    const STEP: usize = 37 << 12;
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(STEP, Ordering::Relaxed) % (HUGE_PAGE / 2)
}

/// Pages that start as zeros, and take no memory until they are touched.
pub struct Pages {
    _mapping: MmapMut,
    start: usize,
    size: usize,
    purpose: Purpose,
}

impl Pages {
    /// Maps at least `size` bytes.
    pub fn new(size: usize, purpose: Purpose) -> io::Result<Self> {
        let page = page_size();
        let is_huge = purpose == Purpose::Dense && size >= HUGE_PAGE;
        let alignment = if is_huge { HUGE_PAGE } else { page };
        let padding = (GUARD_PAGES + 1) * page;
        let size = size.checked_next_multiple_of(page).ok_or(io::ErrorKind::OutOfMemory)?;
        let stagger = if is_huge && size >= LEAST_STAGGERED { next_stagger() / page * page } else { 0 };
        let total = size.checked_add(2 * padding + alignment - page + stagger).ok_or(io::ErrorKind::OutOfMemory)?;

        let mut options = MmapOptions::new();
        if purpose == Purpose::Sparse {
            options.no_reserve_swap();
        }
        let mut mapping = options.len(total).map_anon()?;
        // Linux may have no huge pages, and then refuses either advice.
        if is_huge {
            let _ = mapping.advise(Advice::HugePage);
        } else if purpose == Purpose::Sparse {
            let _ = mapping.advise(Advice::NoHugePage);
        }

        let first = mapping.as_mut_ptr() as usize;
        let start = (first + padding).next_multiple_of(alignment) + stagger;
        let end = start + size;
        let pages = Self { _mapping: mapping, start, size, purpose };
        if purpose == Purpose::Thread || LIVE_DATA.fetch_add(1, Ordering::Relaxed) < MOST_GUARDED_DATA {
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

    /// Gives these pages' contents to others of the same size, with no copying, and leaves zeros here. Linux can do this
    /// since version 5.7.
    ///
    /// # Safety
    /// Nothing holds a reference into either.
    pub unsafe fn move_to(&self, other: &Pages) -> io::Result<()> {
        assert_eq!(self.size, other.size);
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP;
        // SAFETY: both ranges are ours, and both stay mapped.
        let moved = unsafe { libc::mremap(self.start as *mut _, self.size, self.size, flags, other.start) };
        if moved == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.purpose != Purpose::Thread {
            LIVE_DATA.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// The index of the first zero among `size` bytes that other threads may be writing.
///
/// # Safety
/// The bytes can be read.
pub unsafe fn find_zero(start: usize, size: usize) -> Option<usize> {
    // SAFETY: the caller vouches for the bytes.
    let found = unsafe { libc::memchr(start as *const _, 0, size) };
    (!found.is_null()).then(|| found as usize - start)
}
