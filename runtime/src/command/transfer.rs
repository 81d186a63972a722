//! Copies and fills. Large ones are cut into pieces for all of the device's cores.

use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;

use opencl_sys::*;
use smallvec::SmallVec;

use super::effect::{Access, Effect, Target};
use super::guard::{catch_fault, catches_faults, guarded, stop};
use super::place::Place;
use super::work::{Activity, Command, Execution, Thread, Work};
use crate::storage::{MapFlags, MemFlags};
use crate::threads::Start;
use crate::{Context, Result, ensure};

/// The bytes that one task moves.
const PIECE: usize = 128 << 10;
/// Below this, a copy is over before another core has woken.
const SHARED_FROM: usize = 1 << 20;

impl Command {
    /// Copies in row order between places of equal size.
    pub fn transfer(kind: cl_command_type, from: Place, to: Place) -> Result<Self> {
        check_mutable(&to)?;
        Ok(Self::new(kind, Transfer { from, to }))
    }

    /// As `transfer`, to a new object, which may be immutable from then on.
    pub(crate) fn first_contents(from: Place, to: Place) -> Self {
        Self::new(CL_COMMAND_WRITE_BUFFER, Transfer { from, to })
    }

    /// Copies from a memory object to the host's memory, if the object's flags let the host read it.
    pub fn read(kind: cl_command_type, from: Place, to: Place) -> Result<Self> {
        from.check_host_access(MapFlags::READ)?;
        Self::transfer(kind, from, to)
    }

    /// Copies from the host's memory to a memory object, if the object's flags let the host write it.
    pub fn write(kind: cl_command_type, from: Place, to: Place) -> Result<Self> {
        to.check_host_access(MapFlags::WRITE)?;
        Self::transfer(kind, from, to)
    }

    /// As `transfer`, for the commands that refuse places that overlap.
    pub fn copy(kind: cl_command_type, from: Place, to: Place) -> Result<Self> {
        ensure!(!from.overlaps(&to), CL_MEM_COPY_OVERLAP, "the source and destination regions overlap");
        Self::transfer(kind, from, to)
    }

    /// Repeats a pattern along each row.
    pub fn fill(kind: cl_command_type, place: Place, pattern: &[u8]) -> Result<Self> {
        check_mutable(&place)?;
        let width = place.layout.width();
        let size = pattern.len();
        let whole = size > 0 && width.is_multiple_of(size);
        ensure!(whole, CL_INVALID_VALUE, "size {width} is no multiple of pattern_size {size}");
        Ok(Self::new(kind, Fill { place, pattern: pattern.into() }))
    }
}

fn check_mutable(place: &Place) -> Result<()> {
    let is_immutable = place.object().is_some_and(|memory| memory.flags().contains(MemFlags::IMMUTABLE_EXT));
    ensure!(!is_immutable, CL_INVALID_OPERATION, "the memory object was made with CL_MEM_IMMUTABLE_EXT");
    Ok(())
}

struct Transfer {
    from: Place,
    to: Place,
}

impl Work for Transfer {
    fn effects(&self, _: &Context, visit: &mut dyn FnMut(Effect)) {
        visit(self.from.effect(Access::Read));
        visit(self.to.effect(Access::Write));
    }

    fn thread(&self) -> Thread {
        Thread::Any
    }

    fn activity(&self) -> Activity<'_> {
        let verb = match (self.from.target(), self.to.target()) {
            (Target::Object(_), Target::Address(_)) => "read",
            (Target::Address(_), Target::Object(_)) => "write",
            (Target::Object(_), Target::Object(_)) | (Target::Address(_), Target::Address(_)) => "copy",
        };
        Activity::Transfer { verb, bytes: self.from.layout.size() }
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        copy_between(&self.from, &self.to, execution)
    }
}

/// Copies in row order between places of equal size.
pub(super) fn copy_between(from: &Place, to: &Place, execution: &Execution) -> Result<()> {
    let size = from.layout.size();
    assert_eq!(size, to.layout.size());
    let from_base = from.resolve();
    let to_base = to.resolve();
    in_pieces(execution, size, 1, |bytes| {
        let mut position = bytes.start;
        while position < bytes.end {
            let source = from.layout.run_at(position);
            let target = to.layout.run_at(position);
            let size = source.len().min(target.len()).min(bytes.end - position);
            let reading = (from_base + source.start) as *const u8;
            let writing = (to_base + target.start) as *mut u8;
            // Reading a buffer into its own host pointer is allowed, and moves nothing.
            if reading != writing {
                // SAFETY: both runs are inside their places.
                unsafe { ptr::copy(reading, writing, size) };
            }
            position += size;
        }
    })
}

struct Fill {
    place: Place,
    pattern: SmallVec<[u8; 16]>,
}

impl Work for Fill {
    fn effects(&self, _: &Context, visit: &mut dyn FnMut(Effect)) {
        visit(self.place.effect(Access::Write));
    }

    fn thread(&self) -> Thread {
        Thread::Any
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Transfer { verb: "fill", bytes: self.place.layout.size() }
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        let base = self.place.resolve();
        in_pieces(execution, self.place.layout.size(), self.pattern.len(), |bytes| {
            let mut position = bytes.start;
            while position < bytes.end {
                let target = self.place.layout.run_at(position);
                let size = target.len().min(bytes.end - position);
                // SAFETY: the run is inside the place, and rows and pieces hold whole patterns.
                unsafe { repeat(&self.pattern, (base + target.start) as *mut u8, size) };
                position += size;
            }
        })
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
        let mut done = pattern.len();
        let mut source = pattern.len();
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
fn in_pieces(execution: &Execution, size: usize, unit: usize, body: impl Fn(Range<usize>) + Sync) -> Result<()> {
    if size < SHARED_FROM {
        return guarded(execution, || body(0..size));
    }
    let piece = PIECE.next_multiple_of(unit);
    let catches_faults = catches_faults(execution);
    let first_fault = OnceLock::new();
    execution.device.workers().parallel_for(size.div_ceil(piece) as u64, Start::Together, &|pieces| {
        for bytes in pieces.map(|range| range.start as usize * piece..size.min(range.end as usize * piece)) {
            if !catches_faults {
                body(bytes);
            } else if let Some(cause) = catch_fault(|| body(bytes)) {
                first_fault.get_or_init(|| cause);
            }
        }
    });
    first_fault.into_inner().map_or(Ok(()), |cause| stop(execution, cause))
}
