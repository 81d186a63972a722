//! The sizes of groups, sub-groups and batches.

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u64 = 4096;
/// The sizes that a kernel may require of its sub-groups.
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// The size of a kernel's sub-groups unless it requires another. That is two of Cranelift's registers to a value.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;
/// A group whose size is a multiple of this fills the batches of most kernels.
pub const PREFERRED_GROUP_MULTIPLE: u32 = 16;
/// The most work-items in a batch. A mask's bits then fill one word.
pub const MAX_LANES: u32 = 64;

/// The bits of a mask that has all of this many lanes.
pub fn full_mask(width: u32) -> i64 {
    (u64::MAX >> (MAX_LANES - width)) as i64
}
