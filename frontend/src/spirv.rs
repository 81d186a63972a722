//! SPIR-V as the host's process sees it: a module's framing and its specialization constants. The compiler process
//! reads the rest.

use std::collections::{BTreeMap, HashMap};

use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};
use serde::{Deserialize, Serialize};

const HEADER_WORDS: usize = 5;

/// A header and whole instructions, in the machine's byte order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    words: Vec<u32>,
    /// The bits given to specialization constants, by their `SpecId`.
    pub specialized: BTreeMap<u32, u64>,
}

/// One instruction, not yet decoded.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// In words from the start of the module.
    pub offset: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (chunks, rest) = bytes.as_chunks();
        let mut words: Vec<u32> = chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect();
        if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if words.first() != Some(&MAGIC_NUMBER) {
            return Err("it does not start with SPIR-V's magic number".into());
        }
        if words.len() < HEADER_WORDS || !rest.is_empty() {
            return Err(format!("it is cut short at {} bytes", bytes.len()));
        }
        let module = Self { words, specialized: BTreeMap::new() };
        let end = module.frames().last().map_or(HEADER_WORDS, |frame| frame.offset + 1 + frame.operands.len());
        match module.words.get(end) {
            None => Ok(module),
            Some(word) => Err(format!("{} at word {end} has an impossible length", opcode_name(word & 0xffff))),
        }
    }

    /// Major and minor.
    pub fn version(&self) -> (u32, u32) {
        (self.words[1] >> 16, self.words[1] >> 8 & 0xff)
    }

    pub fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        let at = |offset: usize| {
            let first = *self.words.get(offset)?;
            let operands = self.words.get(offset + 1..offset + (first >> 16) as usize)?;
            Some(Frame { offset, opcode: first & 0xffff, operands })
        };
        std::iter::successors(at(HEADER_WORDS), move |frame| at(frame.offset + 1 + frame.operands.len()))
    }

    /// The size in bytes of each specialization constant, by its `SpecId`.
    pub fn constant_sizes(&self) -> HashMap<u32, usize> {
        let mut spec_ids = HashMap::new();
        let mut type_sizes = HashMap::new();
        let mut sizes = HashMap::new();
        for frame in self.frames() {
            match (Op::from_u32(frame.opcode), frame.operands) {
                (Some(Op::Decorate), &[target, decoration, id]) if decoration == Decoration::SpecId as u32 => {
                    spec_ids.insert(target, id);
                }
                (Some(Op::GroupDecorate), [group, targets @ ..]) if let Some(&id) = spec_ids.get(group) => {
                    spec_ids.extend(targets.iter().map(|&target| (target, id)));
                }
                (Some(Op::TypeBool), &[ty]) => _ = type_sizes.insert(ty, 1),
                (Some(Op::TypeInt | Op::TypeFloat), &[ty, width, ..]) => _ = type_sizes.insert(ty, width as usize / 8),
                (Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse), [ty, constant, ..]) => {
                    sizes.extend(spec_ids.get(constant).copied().zip(type_sizes.get(ty).copied()));
                }
                (Some(Op::Function), _) => break,
                _ => {}
            }
        }
        sizes
    }
}

/// What logs call an instruction.
pub fn opcode_name(opcode: u32) -> String {
    Op::from_u32(opcode).map_or_else(|| format!("opcode {opcode}"), |op| format!("Op{op:?}"))
}
