//! A sampler, which a kernel sees as one word.
//!
//! The low bits are OpenCL C's own `CLK_` bits, so a sampler in source is a word already. The other fields are those that
//! only the host can set, and zeros there mean their defaults.

use crate::bit_field::BitField;
use crate::c::{CHeader, constants};

constants! {
    fn language_constants;
    pub const CLK_NORMALIZED_COORDS_TRUE: u32 = 1;
    pub const CLK_ADDRESS_NONE: u32 = 0;
    pub const CLK_ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const CLK_ADDRESS_CLAMP: u32 = 4;
    pub const CLK_ADDRESS_REPEAT: u32 = 6;
    pub const CLK_ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const CLK_FILTER_NEAREST: u32 = 0x10;
    pub const CLK_FILTER_LINEAR: u32 = 0x20;
}

constants! {
    fn shared_constants;
    /// The bits that hold one of the `CLK_ADDRESS_` modes.
    pub const SAMPLER_ADDRESSING: u32 = 0xe;
    /// This bit is set if the filter between mipmap levels is linear.
    pub const SAMPLER_BLENDS_LEVELS: u32 = 0x40;
    /// The lower bound of the level of detail, in fixed point.
    pub const SAMPLER_LEAST_LOD: BitField = BitField { shift: 8, width: 24 };
    /// The upper bound of the level of detail, in fixed point. Its bits are inverted, so that zeros mean no bound.
    pub const SAMPLER_GREATEST_LOD: BitField = SAMPLER_LEAST_LOD.next(SAMPLER_LEAST_LOD.width);
    /// One whole level of detail in that fixed point.
    pub const SAMPLER_LOD_UNIT: u32 = 1 << 16;
}

pub(crate) fn header() -> CHeader {
    CHeader::new("sampler").assert_constants(language_constants()).define_constants(shared_constants())
}
