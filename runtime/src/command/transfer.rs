//! Copies and fills. Large ones are cut into pieces for all of the device's cores.

use std::ops::Range;
use std::ptr;

use opencl_sys::{CL_COMMAND_WRITE_BUFFER, CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP, cl_command_type};
use smallvec::SmallVec;

use super::{Command, Execution, Place, Work};
use crate::schedule::Start;
use crate::{Device, Result, ensure, trace};

const PIECE: usize = 128 << 10;
/// Below this, a copy is over before another core has woken.
const SHARED_FROM: usize = 1 << 20;

impl Command {
    /// Copies in row order between places of equal size.
    pub fn transfer(kind: cl_command_type, from: Place, to: Place) -> Self {
        Self::new(kind, Transfer { kind, from, to })
    }

    /// As `transfer`, for the commands that refuse places that overlap.
    pub fn copy(kind: cl_command_type, from: Place, to: Place) -> Result<Self> {
        ensure!(!from.overlaps(&to), CL_MEM_COPY_OVERLAP, "the source and destination regions overlap");
        Ok(Self::transfer(kind, from, to))
    }

    /// Repeats a pattern along each row.
    pub fn fill(kind: cl_command_type, place: Place, pattern: &[u8]) -> Result<Self> {
        let (width, size) = (place.region()[0], pattern.len());
        let whole = size > 0 && width.is_multiple_of(size);
        ensure!(whole, CL_INVALID_VALUE, "size {width} is no multiple of pattern_size {size}");
        Ok(Self::new(kind, Fill { kind, place, pattern: pattern.into() }))
    }
}

/// Copies in row order between places of equal size, outside any queue.
pub fn copy_now(device: &Device, from: Place, to: Place) {
    Transfer { kind: CL_COMMAND_WRITE_BUFFER, from, to }.run_on(device);
}

struct Transfer {
    kind: cl_command_type,
    from: Place,
    to: Place,
}

impl Transfer {
    fn run_on(&self, device: &Device) {
        assert_eq!(self.from.size(), self.to.size());
        self.to.note_written();
        let copy = |bytes: Range<usize>| {
            let mut position = bytes.start;
            while position < bytes.end {
                let ((from, readable), (to, writable)) = (self.from.run_at(position), self.to.run_at(position));
                let size = readable.min(writable).min(bytes.end - position);
                // Reading a buffer into its own host pointer is allowed, and moves nothing.
                if from != to {
                    // SAFETY: both runs are inside their places.
                    unsafe { ptr::copy(from as *const u8, to as *mut u8, size) };
                }
                position += size;
            }
        };
        trace::transfer(self.kind, self.from.size(), || in_pieces(device, self.from.size(), 1, copy));
    }
}

impl Work for Transfer {
    fn run(&self, execution: &Execution) -> Result<()> {
        self.run_on(execution.queue.device());
        Ok(())
    }
}

struct Fill {
    kind: cl_command_type,
    place: Place,
    pattern: SmallVec<[u8; 16]>,
}

impl Work for Fill {
    fn run(&self, execution: &Execution) -> Result<()> {
        self.place.note_written();
        let fill = |bytes: Range<usize>| {
            let mut position = bytes.start;
            while position < bytes.end {
                let (to, writable) = self.place.run_at(position);
                let size = writable.min(bytes.end - position);
                // SAFETY: the run is inside the place, and rows and pieces hold whole patterns.
                unsafe { repeat(&self.pattern, to as *mut u8, size) };
                position += size;
            }
        };
        let size = self.place.size();
        trace::transfer(self.kind, size, || in_pieces(execution.queue.device(), size, self.pattern.len(), fill));
        Ok(())
    }
}

/// # Safety
/// `size` bytes at `to` are writable, and `size` is a positive multiple of the pattern's length.
unsafe fn repeat(pattern: &[u8], to: *mut u8, size: usize) {
    /// What has been written is copied onward, from a stretch that stays in the nearest cache.
    const LONGEST_SOURCE: usize = 8 << 10;
    // SAFETY: every write stays within `size`, and each source ends where its destination starts or sooner.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return to.write_bytes(pattern[0], size);
        }
        to.copy_from_nonoverlapping(pattern.as_ptr(), pattern.len());
        let (mut done, mut source) = (pattern.len(), pattern.len());
        while done < size {
            let step = source.min(size - done);
            to.add(done).copy_from_nonoverlapping(to, step);
            done += step;
            if source < LONGEST_SOURCE {
                source = done;
            }
        }
    }
}

/// Covers `0..size` with ranges that start at multiples of `unit`.
fn in_pieces(device: &Device, size: usize, unit: usize, body: impl Fn(Range<usize>) + Sync) {
    if size < SHARED_FROM {
        return body(0..size);
    }
    let piece = PIECE.next_multiple_of(unit);
    device.engine().crew().share(size.div_ceil(piece) as u64, Start::Together, &|pieces| {
        pieces.for_each(|range| body(range.start as usize * piece..size.min(range.end as usize * piece)));
    });
}
