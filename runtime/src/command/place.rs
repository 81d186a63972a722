//! The bytes that a transfer reads or writes: a box of rows in a memory object or in the host's memory.

use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;

use crate::{Memory, Result, ensure, error};

/// The shape of a box, and where it starts. Making one checks that none of its offsets overflows.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Bytes in a row, rows in a slice, and slices.
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    offset: usize,
    /// The bytes from the first to just past the last.
    span: usize,
}

impl Layout {
    pub fn linear(offset: usize, size: usize) -> Self {
        Self { region: [size, 1, 1], row_pitch: size, slice_pitch: size, offset, span: size }
    }

    /// A box as the rectangular buffer commands give it, with x in bytes. A pitch of zero packs the box tightly.
    pub fn rect(origin: [usize; 3], region: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "region {region:?} is empty");
        let overflow =
            || error!(CL_INVALID_VALUE, "origin {origin:?} and region {region:?} overflow with their pitches");
        let row_pitch = if row_pitch == 0 { region[0] } else { row_pitch };
        ensure!(row_pitch >= region[0], CL_INVALID_VALUE, "row pitch {row_pitch} is less than region[0]");
        let slice_size = region[1].checked_mul(row_pitch).ok_or_else(overflow)?;
        let slice_pitch = if slice_pitch == 0 { slice_size } else { slice_pitch };
        ensure!(slice_pitch >= slice_size, CL_INVALID_VALUE, "slice pitch {slice_pitch} is less than region[1] rows");
        let offset_of =
            |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row_pitch)?)?.checked_add(z.checked_mul(slice_pitch)?);
        let offset = offset_of(origin).ok_or_else(overflow)?;
        let span = offset_of([region[0], region[1] - 1, region[2] - 1]).ok_or_else(overflow)?;
        Ok(Self { region, row_pitch, slice_pitch, offset, span })
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn pitches(&self) -> [usize; 2] {
        [self.row_pitch, self.slice_pitch]
    }
}

/// A box of bytes that is valid for as long as this value lives.
pub struct Place {
    start: usize,
    layout: Layout,
    owner: Option<Arc<Memory>>,
}

impl Place {
    pub fn new(memory: &Arc<Memory>, layout: Layout) -> Result<Self> {
        memory.check_range(layout.offset, layout.span)?;
        Ok(Self { start: memory.address() + layout.offset, layout, owner: Some(memory.clone()) })
    }

    pub fn bytes(memory: &Arc<Memory>, offset: usize, size: usize) -> Result<Self> {
        Self::new(memory, Layout::linear(offset, size))
    }

    /// # Safety
    /// Unless `address` is null, the box's bytes stay valid until the commands that use them have ended.
    pub unsafe fn in_host(name: &str, address: usize, layout: Layout) -> Result<Self> {
        ensure!(address != 0, CL_INVALID_VALUE, "{name} is null");
        let start = address.checked_add(layout.offset).filter(|start| start.checked_add(layout.span).is_some());
        let start = start.ok_or_else(|| error!(CL_INVALID_VALUE, "the region at {name} passes the end of memory"))?;
        Ok(Self { start, layout, owner: None })
    }

    /// # Safety
    /// As for [`Place::in_host`].
    pub unsafe fn host(name: &str, address: usize, size: usize) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::in_host(name, address, Layout::linear(0, size)) }
    }

    /// Tells checking mode that a command writes here.
    pub(super) fn note_written(&self) {
        let Some(owner) = self.owner.as_ref().filter(|_| crate::settings::get().check.is_some()) else { return };
        let mut position = 0;
        while position < self.size() {
            let (address, size) = self.run_at(position);
            owner.note_written(address - owner.address(), size);
            position += size;
        }
    }

    pub(super) fn region(&self) -> [usize; 3] {
        self.layout.region
    }

    pub(super) fn size(&self) -> usize {
        self.layout.region.iter().product()
    }

    /// The address of a byte, counted in row order, and how many bytes follow from there without a gap.
    pub(super) fn run_at(&self, position: usize) -> (usize, usize) {
        let Layout { region: [width, height, _], row_pitch, slice_pitch, span, .. } = self.layout;
        if span == self.size() {
            return (self.start + position, span - position);
        }
        let (row, x) = (position / width, position % width);
        (self.start + row / height * slice_pitch + row % height * row_pitch + x, width - x)
    }

    /// Whether any byte is in both boxes. Rows ascend in memory, so one walk along both finds out.
    pub fn overlaps(&self, other: &Place) -> bool {
        if self.start >= other.start + other.layout.span || other.start >= self.start + self.layout.span {
            return false;
        }
        let (mut here, mut there) = (0, 0);
        while here < self.size() && there < other.size() {
            let ((ours, our_size), (theirs, their_size)) = (self.run_at(here), other.run_at(there));
            if ours + our_size <= theirs {
                here += our_size;
            } else if theirs + their_size <= ours {
                there += their_size;
            } else {
                return true;
            }
        }
        false
    }
}
