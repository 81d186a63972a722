//! Copies of memory, which later show whether someone has changed it. The memory may be gone by then.

use std::ops::Range;
use std::slice;

use super::region::{Changes, Region};
use crate::command::catch_fault;

/// A region that is too large to copy is sampled in pieces of this size.
const PIECE: usize = 1024;

pub struct Snapshot {
    region: Region,
    /// From the start of one piece to that of the next, in the region's row order.
    stride: usize,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Change {
    /// The first address that has another value.
    At(usize),
    /// The memory can no longer be read.
    Gone,
}

/// # Safety
/// A fault is caught while the result is in use. Other threads may write the bytes, which only changes what is read.
unsafe fn bytes_at<'a>(addresses: Range<usize>) -> &'a [u8] {
    // SAFETY: the caller vouches for that.
    unsafe { slice::from_raw_parts(addresses.start as *const u8, addresses.len()) }
}

impl Snapshot {
    /// Copies about `budget` bytes at most. Gives nothing if the memory cannot be read or the copy finds no room.
    pub fn take(region: Region, budget: usize) -> Option<Self> {
        let size = region.layout.size();
        let stride = PIECE * size.div_ceil(budget).max(1);
        let mut snapshot = Self { region, stride, bytes: Vec::new() };
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size.div_ceil(stride) * PIECE.min(size)).ok()?;
        // SAFETY: faults are caught. The vector has room, so it calls no allocator meanwhile.
        let fault = catch_fault(|| snapshot.runs().for_each(|run| bytes.extend_from_slice(unsafe { bytes_at(run) })));
        snapshot.bytes = bytes;
        fault.is_none().then_some(snapshot)
    }

    /// The addresses of the bytes that are kept.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let Region { base, layout } = self.region;
        let mut position = 0;
        std::iter::from_fn(move || {
            let run = (position < layout.size()).then(|| layout.run_at(position))?;
            let mut length = run.len();
            if self.stride > PIECE {
                length = length.min(PIECE - position % self.stride);
            }
            position += length;
            if position % self.stride == PIECE {
                position += self.stride - PIECE;
            }
            Some(base + run.start..base + run.start + length)
        })
    }

    pub fn span(&self) -> Range<usize> {
        self.region.span()
    }

    pub fn memory_used(&self) -> usize {
        self.bytes.len()
    }

    pub fn first_change(&self) -> Option<Change> {
        self.first_change_within(&self.span())
    }

    pub fn first_change_within(&self, addresses: &Range<usize>) -> Option<Change> {
        let mut found = None;
        let fault = catch_fault(|| {
            let mut rest = &self.bytes[..];
            found = self.runs().find_map(|run| {
                let kept = rest.split_off(..run.len())?;
                let (start, end) = (run.start.max(addresses.start), run.end.min(addresses.end));
                let kept = kept.get(start - run.start..end.checked_sub(run.start)?)?;
                // SAFETY: faults are caught.
                let now = unsafe { bytes_at(start..end) };
                (now != kept).then(|| Some(start + now.iter().zip(kept).position(|(now, kept)| now != kept)?))?
            });
        });
        if fault.is_some() { Some(Change::Gone) } else { found.map(Change::At) }
    }

    /// Every change, for a snapshot of all of a linear region that is still there.
    pub fn changes(&self) -> Option<Changes> {
        // SAFETY: the command that holds the memory has not ended.
        Changes::between(self.region.start(), &self.bytes, unsafe { bytes_at(self.span()) })
    }
}
