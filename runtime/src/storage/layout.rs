//! The shape of the bytes that a command acts on: a box of rows.

use std::ops::Range;

use opencl_sys::CL_INVALID_VALUE;

use crate::{Result, ensure, error};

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

    /// The bytes from the box's first to just past its last.
    pub fn span(&self) -> usize {
        self.span
    }

    /// The bytes in a row.
    pub fn width(&self) -> usize {
        self.region[0]
    }

    /// The bytes in all rows together.
    pub fn size(&self) -> usize {
        self.region.iter().product()
    }

    /// The offsets from a byte, which is counted in row order, up to the next gap.
    pub fn run_at(&self, position: usize) -> Range<usize> {
        if self.span == self.size() {
            return self.offset + position..self.offset + self.span;
        }
        let [width, height, _] = self.region;
        let row = position / width;
        let row_start = self.offset + row / height * self.slice_pitch + row % height * self.row_pitch;
        row_start + position % width..row_start + width
    }

    /// The offsets of each stretch that has no gap, in ascending order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut position = 0;
        std::iter::from_fn(move || {
            let run = (position < self.size()).then(|| self.run_at(position))?;
            position += run.len();
            Some(run)
        })
    }
}

pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// The lowest number that is in both of two ascending rows of ranges.
pub fn first_common(
    mut ours: impl Iterator<Item = Range<usize>>,
    mut theirs: impl Iterator<Item = Range<usize>>,
) -> Option<usize> {
    let (mut here, mut there) = (ours.next()?, theirs.next()?);
    loop {
        if here.end <= there.start {
            here = ours.next()?;
        } else if there.end <= here.start {
            there = theirs.next()?;
        } else {
            return Some(here.start.max(there.start));
        }
    }
}
