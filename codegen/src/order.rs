//! The order of a task's work-items, on a device that shuffles them.
//!
//! The work-item whose turn is `n` is `n ^ key`, in each dimension. The key's high bits order the batches, and its low bits
//! the lanes of an atomic. So in a row whose length is a power of two, the order is the same at every width.

use clift_device::Liberties;

use crate::mask::full_mask;

/// The bits of each dimension's key. They span the largest work-group, and leave a longer row in order beyond that.
const KEY_BITS: usize = 10;
/// The keys of seed 0, the first dimension's lowest. With them a group of 64 or more does not start with its first
/// work-item. Nor do its batches descend, which is the one order in which a tree reduction needs no barriers.
const FIRST_KEYS: u32 = 0x005 << (2 * KEY_BITS) | 0x00d << KEY_BITS | 0x0a5;
/// An odd number near 2^32 divided by the golden ratio, which spreads neighbouring seeds apart.
const SPREAD: u32 = 0x9e37_79b9;

/// The default is the ascending order.
#[derive(Clone, Copy, Default)]
pub struct ItemOrder {
    keys: u32,
}

impl ItemOrder {
    pub fn new(liberties: Liberties) -> Self {
        if liberties.shuffled_order {
            Self { keys: FIRST_KEYS ^ liberties.seed.wrapping_mul(SPREAD) }
        } else {
            Self::default()
        }
    }

    pub fn is_shuffled(self) -> bool {
        self.keys != 0
    }

    fn key(self, dimension: usize) -> i64 {
        i64::from(self.keys >> (dimension * KEY_BITS)) & ((1 << KEY_BITS) - 1)
    }

    /// The position of the batch that runs in a turn of the loop along a dimension. Two batches change places if both lie
    /// within the extent. The pass `batches` writes the same as code.
    pub fn position(self, dimension: usize, turn: u64, extent: u64, width: u32) -> u64 {
        let used_bits = u64::MAX >> ((extent - 1) | 1).leading_zeros();
        let partner = turn ^ (self.batch_key(dimension, width) as u64 & used_bits);
        if partner < extent { partner } else { turn }
    }

    /// A dimension's key, without the bits that order lanes.
    pub fn batch_key(self, dimension: usize, width: u32) -> i64 {
        self.key(dimension) - if dimension == 0 { self.lane_key(width) } else { 0 }
    }

    /// The lane whose turn is `n` is `n ^ lane_key`.
    pub fn lane_key(self, width: u32) -> i64 {
        self.key(0) & i64::from(width - 1)
    }
}

/// One step in moving a mask's bits: the bits in `lower` change places with those `distance` above them.
pub struct BitSwap {
    pub lower: i64,
    pub distance: i64,
}

/// The steps that move the bit of each lane to `lane ^ lane_key`, which is its turn.
pub fn swaps_into_turns(lane_key: i64, width: u32) -> impl Iterator<Item = BitSwap> {
    let distances = (0..width.ilog2()).map(|bit| 1 << bit).filter(move |distance| lane_key & distance != 0);
    distances.map(move |distance: i64| {
        // The quotient has runs of `distance` ones and zeros, as in 0x5555 and 0x3333.
        let runs = u64::MAX / ((1 << distance) + 1);
        BitSwap { lower: runs as i64 & full_mask(width), distance }
    })
}
