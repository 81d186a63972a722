//! A stamp is the number by which shadow memory knows a work-item. Stamps count through one group after another.

use std::sync::atomic::{AtomicU64, Ordering};

use clift_codegen::NdRange;

/// Zero marks a cell that no work-item has touched.
const FIRST_STAMP: u32 = 1;
/// A launch with this many work-items gets no stamps.
const TOO_MANY: u64 = 1 << 31;

/// The stamps of one launch.
#[derive(Clone, Copy)]
pub struct Stamps {
    /// A new generation begins, with new shadow, when the stamps run out.
    pub generation: u32,
    pub first: u32,
    pub count: u32,
}

impl Stamps {
    /// Reserves a stamp for each work-item, which no earlier launch of its generation had. Partial groups count as whole.
    pub fn reserve(range: &NdRange) -> Self {
        /// The generation is in the upper half, and the next free stamp in the lower.
        static NEXT: AtomicU64 = AtomicU64::new(FIRST_STAMP as u64);
        let padded_sizes = (0..3).map(|axis| range.global[axis].next_multiple_of(range.local[axis]));
        let items = padded_sizes.fold(1, u64::saturating_mul);
        let count = if items < TOO_MANY { items as u32 } else { 0 };
        let find_room = |next: u64| {
            let generation = (next >> 32) as u32;
            let first = next as u32;
            if first.checked_add(count).is_some() {
                Self { generation, first, count }
            } else {
                Self { generation: generation.wrapping_add(1), first: FIRST_STAMP, count }
            }
        };
        let advance = |next| {
            let stamps = find_room(next);
            u64::from(stamps.generation) << 32 | u64::from(stamps.first + count)
        };
        find_room(NEXT.update(Ordering::Relaxed, Ordering::Relaxed, advance))
    }

    /// The number of a stamp's group, and its place in that group.
    pub fn place_of(self, stamp: u32, range: &NdRange) -> (u32, u32) {
        let number = stamp.wrapping_sub(self.first);
        let group_size = range.local.iter().product::<u64>() as u32;
        (number / group_size, number % group_size)
    }

    /// The linear global id of the work-item with a stamp.
    pub fn item_of(self, stamp: u32, range: &NdRange) -> u64 {
        let (group, member) = self.place_of(stamp, range);
        let (mut group, mut member) = (u64::from(group), u64::from(member));
        let mut item = 0u64;
        let mut stride = 1u64;
        for (&global, &local) in range.global.iter().zip(&range.local) {
            let groups = global.div_ceil(local);
            let group_start = group % groups * local;
            // The last group along an axis may be partial.
            let size = local.min(global - group_start);
            item = item.wrapping_add((group_start + member % size).wrapping_mul(stride));
            group /= groups;
            member /= size;
            stride = stride.wrapping_mul(global);
        }
        item
    }
}
