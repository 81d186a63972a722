//! The relocations that LLVM leaves in a kernel's position-independent code, on x86-64 and on AArch64.

use object::RelocationFlags;
use object::elf::*;

/// `adrp` counts in these pages, whatever size the system's pages have.
const PAGE_BITS: u32 = 12;

/// The word at offset `at` of an image, once it refers to offset `target`. Gives nothing for a kind that needs the image's
/// address, or for a target beyond the instruction's reach. The two architectures number their kinds apart.
pub fn relocated(kind: RelocationFlags, word: u32, at: i64, target: i64) -> Option<u32> {
    let RelocationFlags::Elf { r_type } = kind else { return None };
    // An access counts its offset within the page in units of its own size.
    let in_page = |size_bits: u32| Some(word | low_bits(target, PAGE_BITS) >> size_bits << 10);
    match r_type {
        R_X86_64_PC32 | R_X86_64_PLT32 | R_AARCH64_PREL32 => signed(target - at, 32),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => Some(word | signed((target - at) / 4, 26)?),
        R_AARCH64_ADR_PREL_PG_HI21 => {
            let pages = signed((target >> PAGE_BITS) - (at >> PAGE_BITS), 21)?;
            Some(word | (pages & 3) << 29 | pages >> 2 << 5)
        }
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => in_page(0),
        R_AARCH64_LDST16_ABS_LO12_NC => in_page(1),
        R_AARCH64_LDST32_ABS_LO12_NC => in_page(2),
        R_AARCH64_LDST64_ABS_LO12_NC => in_page(3),
        R_AARCH64_LDST128_ABS_LO12_NC => in_page(4),
        _ => None,
    }
}

fn low_bits(number: i64, bits: u32) -> u32 {
    (number & ((1 << bits) - 1)) as u32
}

/// A field of this many bits, if it can hold the number.
fn signed(number: i64, bits: u32) -> Option<u32> {
    matches!(number >> (bits - 1), -1 | 0).then(|| low_bits(number, bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_0x1010(r_type: u32, word: u32, target: i64) -> Option<u32> {
        relocated(RelocationFlags::Elf { r_type }, word, 0x1010, target)
    }

    #[test]
    fn arm_instructions_get_their_fields() {
        // bl 0x10; adrp x0, 0x6000; ldr q0, [x0, 0x230]
        assert_eq!(at_0x1010(R_AARCH64_CALL26, 0x9400_0000, 0x10), Some(0x97ff_fc00));
        assert_eq!(at_0x1010(R_AARCH64_ADR_PREL_PG_HI21, 0x9000_0000, 0x6230), Some(0xb000_0020));
        assert_eq!(at_0x1010(R_AARCH64_LDST128_ABS_LO12_NC, 0x3dc0_0000, 0x6230), Some(0x3dc0_8c00));
    }

    #[test]
    fn far_and_absolute_targets_are_refused() {
        assert_eq!(at_0x1010(R_AARCH64_CALL26, 0x9400_0000, 0x1010 + (128 << 20)), None);
        assert_eq!(at_0x1010(R_X86_64_64, 0, 0x10), None);
    }
}
