//! The memory in which a thread runs work-groups. The driver maps it, and the code generator lays it out:
//!
//! ```text
//! | checking mode's thread shadow | padding | local memory | private memory | padding |
//!                                 ^ the scratch starts here
//! ```
//!
//! Checks find the thread's shadow at a fixed distance before local memory. Where a variable needs more alignment than
//! the scratch has, the code generator moves local memory further in, and zeroes the bytes that it skips. So the shadow,
//! which moves with local memory, is still zeros.

/// The alignment of the scratch's start.
pub const SCRATCH_ALIGN: usize = 4096;

/// The most work-items in a batch. A mask's bits then fill one word.
pub const MAX_LANES: u32 = 64;

/// The size of a `long16`.
const LARGEST_VECTOR: u64 = 128;

/// The room on either side of local and private memory. A masked access to them may touch a whole batch's bytes. Code also
/// uses the room after private memory as a temporary.
pub const SCRATCH_PADDING: u64 = MAX_LANES as u64 * LARGEST_VECTOR;

/// Where local memory starts in the scratch, after any bytes that are skipped to align it.
pub const LOCAL_MEMORY_OFFSET: usize = (SCRATCH_PADDING as usize).next_multiple_of(SCRATCH_ALIGN);
