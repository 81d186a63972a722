//! Hands out offsets in a batch's frame, or in any other piece of memory.

use clift_ir::{Op, Type, Value};

use crate::analysis::shapes::Shape;
use crate::target::CACHE_LINE;

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLayout {
    end: u64,
    align: u64,
}

impl MemoryLayout {
    /// Sizes saturate, so that one check of the total finds any overflow.
    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let start = self.end.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX);
        self.end = start.saturating_add(size);
        self.align = self.align.max(align);
        start
    }

    /// Room for one value of a whole batch. No lane is narrower than 32 bits.
    pub fn cell(&mut self, ty: Type, shape: Shape, width: u32) -> FrameCell {
        let offset = match shape {
            Shape::Varying => {
                let size = u64::from(ty.bytes().max(4) * width);
                self.reserve(size, size.min(CACHE_LINE))
            }
            Shape::Strided(_) => self.reserve(ty.bytes().into(), ty.bytes().into()),
        };
        FrameCell { ty, offset: offset as i32, stride: shape.stride() }
    }

    /// Where the last thing ends.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn align(&self) -> u64 {
        self.align
    }

    /// The distance between copies of this memory in an array.
    pub fn stride(&self) -> u64 {
        self.end.checked_next_multiple_of(self.align.max(1)).unwrap_or(u64::MAX)
    }
}

/// A place in a batch's frame.
#[derive(Clone, Copy)]
pub struct FrameCell {
    pub ty: Type,
    offset: i32,
    stride: Option<i64>,
}

impl FrameCell {
    pub fn save(self, frame: Value, value: Value) -> Op {
        Op::Save { frame, offset: self.offset, stride: self.stride, value }
    }

    pub fn restore(self, frame: Value) -> Op {
        Op::Restore { frame, offset: self.offset, stride: self.stride }
    }
}
