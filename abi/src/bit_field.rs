//! Numbers that are packed into a word.

/// A run of bits in a 64-bit word. OpenCL C knows the field `F` by `F_SHIFT`, `F_WIDTH` and `F_MAX`.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The position of the field's lowest bit.
    pub shift: u32,
    pub width: u32,
}

impl BitField {
    /// A field that starts at bit zero.
    pub(crate) const fn lowest(width: u32) -> Self {
        Self { shift: 0, width }
    }

    /// The field that follows this one.
    pub(crate) const fn next(self, width: u32) -> Self {
        assert!(self.end() + width <= u64::BITS, "the field does not fit in a word");
        Self { shift: self.end(), width }
    }

    /// The position just above the field's highest bit.
    pub(crate) const fn end(self) -> u32 {
        self.shift + self.width
    }

    /// The greatest value that the field holds.
    pub const fn max(self) -> u64 {
        u64::MAX >> (u64::BITS - self.width)
    }

    /// The field's value in a word.
    pub const fn get(self, word: u64) -> u64 {
        word >> self.shift & self.max()
    }

    /// A word that has this value in the field, and zeros elsewhere.
    pub const fn place(self, value: u64) -> u64 {
        debug_assert!(value <= self.max(), "the value does not fit in its field");
        value << self.shift
    }
}
