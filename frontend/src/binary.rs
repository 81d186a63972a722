//! Program binaries. `docs/binaries.md` describes the format.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::checksum;
use crate::error::BuildError;
use crate::protocol::Input;

const MAGIC: &[u8; 8] = b"CLIFTBIN";
const BITCODE_MAGIC: &[u8; 4] = b"BC\xc0\xde";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
    /// SPIR, which is bitcode and nothing more.
    Intermediate = 0x40E1,
}

/// Tells one build of the compiler, and the target that it compiled for, from any other.
pub(crate) type ProducerId = [u8; 32];

/// A well-formed program binary. Clones share their bytes.
#[derive(Clone, Debug)]
pub struct Binary {
    bytes: Arc<[u8]>,
    kind: BinaryKind,
    producer: ProducerId,
    bitcode: Range<usize>,
    linked: Range<usize>,
    pub(crate) deferred: Option<Arc<DeferredFunctions>>,
}

/// How to get the functions that an object lacks because none of its kernels reaches them.
#[derive(Debug)]
pub(crate) struct DeferredFunctions {
    pub input: Input,
    /// The object with all its functions, once something has needed that.
    pub whole: OnceLock<Binary>,
}

impl Binary {
    pub(crate) fn new(kind: BinaryKind, producer: ProducerId, bitcode: &[u8], linked: &[u8]) -> Self {
        let mut bytes = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &(kind as u32).to_le_bytes(), &producer].concat();
        let [bitcode, linked] = [bitcode, linked].map(|section| {
            bytes.extend((section.len() as u64).to_le_bytes());
            bytes.extend(section);
            bytes.len() - section.len()..bytes.len()
        });
        Self { bytes: checksum::append(bytes).into(), kind, producer, bitcode, linked, deferred: None }
    }

    /// Checks and copies what `clCreateProgramWithBinary` was given. It needs no compiler process.
    pub fn parse(bytes: &[u8]) -> Result<Self, BuildError> {
        let invalid = |reason: &str| BuildError::Binary(reason.into());
        let damaged = || invalid("it is truncated or damaged");
        if bytes.starts_with(BITCODE_MAGIC) {
            if !has_whole_module(bytes) {
                return Err(invalid("it starts as LLVM bitcode, but is truncated or damaged"));
            }
            let kind = BinaryKind::Intermediate;
            let producer = ProducerId::default();
            return Ok(Self {
                bytes: bytes.into(),
                kind,
                producer,
                bitcode: 0..bytes.len(),
                linked: 0..0,
                deferred: None,
            });
        }
        if !bytes.starts_with(MAGIC) {
            return Err(invalid("it was not made by Clift"));
        }
        let mut reader = FieldReader { bytes: checksum::strip(bytes).ok_or_else(damaged)?, at: MAGIC.len() };
        let version = reader.array().map(u32::from_le_bytes).ok_or_else(damaged)?;
        if version != VERSION {
            return Err(invalid(&format!("it has format {version}, and this release of Clift reads format {VERSION}")));
        }
        let mut fields = || {
            let code = u32::from_le_bytes(reader.array()?);
            let kinds = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
            let kind = kinds.into_iter().find(|&kind| kind as u32 == code)?;
            let producer = reader.array()?;
            let bitcode = reader.section()?;
            let linked = reader.section()?;
            let is_all = reader.at == reader.bytes.len();
            is_all.then(|| Self { bytes: bytes.into(), kind, producer, bitcode, linked, deferred: None })
        };
        fields().ok_or_else(damaged)
    }

    pub fn kind(&self) -> BinaryKind {
        self.kind
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The durable part: the user's code, before the builtin library is linked.
    pub fn bitcode(&self) -> &[u8] {
        &self.bytes[self.bitcode.clone()]
    }

    /// The disposable part, which only the compiler that made it can vouch for.
    pub(crate) fn linked(&self, producer: &ProducerId) -> Option<&[u8]> {
        (self.kind == BinaryKind::Executable && self.producer == *producer).then(|| &self.bytes[self.linked.clone()])
    }
}

/// Whether bitcode is a row of whole blocks, one of which is a module. Only LLVM can tell whether their contents are
/// right.
fn has_whole_module(bitcode: &[u8]) -> bool {
    /// A block starts with two words. The first holds this code in 2 bits, the block's kind in 8, a width in 4, and
    /// then zeros. The second counts the words that follow.
    const ENTER_BLOCK: u32 = 1;
    const MODULE: u8 = 8;
    /// LLVM skips this many words of padding at the end.
    const PADDING: usize = 2;

    let (mut words, odd_bytes) = bitcode[BITCODE_MAGIC.len()..].as_chunks();
    let mut has_module = false;
    while words.len() > PADDING {
        let [head, length] = [words[0], words[1]].map(u32::from_le_bytes);
        let is_block = head & 0b11 == ENTER_BLOCK && head >> 14 == 0 && length > 0;
        let Some(rest) = words.get(2 + length as usize..).filter(|_| is_block) else { return false };
        has_module |= (head >> 2) as u8 == MODULE;
        words = rest;
    }
    has_module && odd_bytes.is_empty()
}

struct FieldReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl FieldReader<'_> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let array = *self.bytes[self.at..].first_chunk()?;
        self.at += N;
        Some(array)
    }

    fn section(&mut self) -> Option<Range<usize>> {
        let length = usize::try_from(u64::from_le_bytes(self.array()?)).ok()?;
        let start = self.at;
        self.at = start.checked_add(length).filter(|&end| end <= self.bytes.len())?;
        Some(start..self.at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    fn sample() -> Binary {
        Binary::new(BinaryKind::Executable, [7; 32], b"durable", b"disposable")
    }

    #[test]
    fn only_its_producer_reads_the_disposable_part() {
        let binary = Binary::parse(sample().bytes()).unwrap();
        assert_eq!(binary.bitcode(), b"durable");
        assert_eq!(binary.linked(&[7; 32]), Some(&b"disposable"[..]));
        assert_eq!(binary.linked(&[8; 32]), None);
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let mut bytes = sample().bytes().to_vec();
        for bit in 0..bytes.len() * 8 {
            assert!(Binary::parse(&bytes[..bit / 8]).is_err());
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(Binary::parse(&bytes).is_err());
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_accepted_under_a_fresh_checksum_is_well_formed(
            edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
        ) {
            let mut body = checksum::strip(sample().bytes()).unwrap().to_vec();
            for (place, byte) in edits {
                *place.get_mut(&mut body) = byte;
            }
            if let Ok(read) = Binary::parse(&checksum::append(body)) {
                let written = Binary::new(read.kind, read.producer, read.bitcode(), &read.bytes[read.linked.clone()]);
                prop_assert_eq!(written.bytes(), read.bytes());
            }
        }
    }
}
