//! A mask as the bits of one word.

use clift_abi::scratch::MAX_LANES;

/// The bits of a mask that has all of this many lanes.
pub fn full_mask(width: u32) -> i64 {
    (u64::MAX >> (MAX_LANES - width)) as i64
}
