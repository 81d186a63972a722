//! Fills memory whose contents the specification leaves undefined.

use std::ops::Range;

use clift_device::JUNK_WORD;

/// # Safety
/// The bytes at these addresses are writable, and nothing else is using them.
pub unsafe fn fill_with_junk(addresses: Range<usize>) {
    // SAFETY: the caller vouches for the bytes, and any bytes are a valid word.
    let (head, words, tail) =
        unsafe { std::slice::from_raw_parts_mut(addresses.start as *mut u8, addresses.len()).align_to_mut::<u32>() };
    let bytes = JUNK_WORD.to_ne_bytes();
    head.fill(bytes[0]);
    words.fill(JUNK_WORD);
    tail.copy_from_slice(&bytes[..tail.len()]);
}
