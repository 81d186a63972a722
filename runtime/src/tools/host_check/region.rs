//! Sets of bytes, by their addresses.

use std::ops::Range;

use crate::storage::Layout;

/// A box of rows.
#[derive(Clone, Copy)]
pub struct Region {
    /// The address from which the layout's offsets count.
    pub base: usize,
    pub layout: Layout,
}

impl Region {
    pub fn linear(addresses: Range<usize>) -> Self {
        Self { base: addresses.start, layout: Layout::linear(0, addresses.len()) }
    }

    pub fn start(&self) -> usize {
        self.base + self.layout.offset()
    }

    /// The addresses from the first byte to the last.
    pub fn span(&self) -> Range<usize> {
        self.start()..self.start() + self.layout.span()
    }

    /// Each stretch that has no gap, in ascending order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.layout.runs().map(|run| self.base + run.start..self.base + run.end)
    }
}

/// The bytes that a kernel has changed, with a bit for each.
pub struct Changes {
    /// The address of the first bit's byte.
    start: usize,
    bits: Vec<u8>,
}

impl Changes {
    /// The bytes for which one element of `bits` stands.
    pub const WORD: usize = 8;

    /// Compares two copies of the bytes at an address. Gives nothing if they are equal.
    pub fn between(address: usize, before: &[u8], after: &[u8]) -> Option<Self> {
        /// Most kernels change little of a large buffer, and `memcmp` passes over the rest quickly.
        const BLOCK: usize = 64 * Changes::WORD;
        let blocks = || before.chunks(BLOCK).zip(after.chunks(BLOCK));
        let first = blocks().position(|(before, after)| before != after)? * BLOCK;
        let end = before.len().min((blocks().rposition(|(before, after)| before != after)? + 1) * BLOCK);
        let (before_words, before_rest) = before[first..end].as_chunks();
        let (after_words, after_rest) = after[first..end].as_chunks();
        let mut bits: Vec<_> = before_words.iter().zip(after_words).map(|(a, b)| differing_bytes(*a, *b)).collect();
        let padded = |rest: &[u8]| std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        if !before_rest.is_empty() {
            bits.push(differing_bytes(padded(before_rest), padded(after_rest)));
        }
        Some(Self { start: address + first, bits })
    }

    /// Addresses that include every change.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.bits.len() * Self::WORD
    }

    /// Each word that has a change, with its bits.
    fn words(&self) -> impl Iterator<Item = (usize, u8)> {
        self.span().step_by(Self::WORD).zip(self.bits.iter().copied()).filter(|&(_, bits)| bits != 0)
    }

    /// The changed bytes, as ascending stretches.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.words().flat_map(|(address, bits)| {
            (0..Self::WORD).filter(move |bit| bits >> bit & 1 != 0).map(move |bit| address + bit..address + bit + 1)
        })
    }

    /// The words that have a change. A store of a number often leaves some of its bytes as they were.
    pub fn word_runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.words().map(|(address, _)| address..address + Self::WORD)
    }

    /// Whether each word that has a change in another set, of the same span, has one here.
    pub fn has_each_word_of(&self, other: &Changes) -> bool {
        self.bits == other.bits || self.bits.iter().zip(&other.bits).all(|(&ours, &theirs)| ours != 0 || theirs == 0)
    }

    pub fn memory_used(&self) -> usize {
        self.bits.len()
    }
}

/// A bit for each byte in which two words differ.
fn differing_bytes(one: [u8; Changes::WORD], other: [u8; Changes::WORD]) -> u8 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    /// A product with this has the top bits of all eight bytes in its top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let difference = u64::from_le_bytes(one) ^ u64::from_le_bytes(other);
    let top_bits = (((difference & LOW_BITS) + LOW_BITS) | difference) & !LOW_BITS;
    (top_bits.wrapping_mul(GATHER) >> 56) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_exact_to_the_byte() {
        let before = vec![0x80u8; 2003];
        assert!(Changes::between(100, &before, &before).is_none());
        let mut after = before.clone();
        for (index, value) in [(600, 0x81), (607, 0), (1001, 0x7f), (2002, 0xff)] {
            after[index] = value;
        }
        let changes = Changes::between(100, &before, &after).unwrap();
        assert_eq!(changes.runs().map(|run| run.start).collect::<Vec<_>>(), [700, 707, 1101, 2102]);
    }
}
