//! The types of values.

use crate::spelled::spelled;

spelled! {
    /// Integers have no sign; operations do. A `half` travels as `I16`.
    Type {
        /// The type of an instruction that gives no value, or gives several through `Op::Part`.
        Void = "void",
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
        /// A flat 64-bit address in any address space. Null is zero.
        Ptr = "ptr",
    }
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// True for `I8` to `I64`.
    pub fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer type of this many bits.
    pub fn int(bits: u32) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|ty| ty.bits() == bits)
    }

    /// Clears the bits above this type's width.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads a constant of this type as a signed number.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits().max(1);
        (bits << spare) as i64 >> spare
    }
}
