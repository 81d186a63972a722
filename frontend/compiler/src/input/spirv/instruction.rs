//! Decodes instructions by rspirv's grammar.
//!
//! Its parser is not used, since it refuses valid modules: those with an `OpSpecConstantOp` that has a list of indices,
//! or a string that is not UTF-8.

use std::sync::LazyLock;

use clift_frontend::spirv::Frame;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::Result;

pub type Id = u32;

static GRAMMAR: LazyLock<FxHashMap<u32, &grammar::Instruction>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|rule| (rule.opcode as u32, rule)).collect());

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub offset: usize,
    pub result_type: Option<Id>,
    /// Zero if there is none.
    pub result: Id,
    /// What follows the result.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn decode(Frame { offset, opcode, mut operands }: Frame<'a>) -> Result<Self> {
        let rule = GRAMMAR.get(&opcode).ok_or("SPIR-V has no such instruction")?;
        let mut take = |kind| match rule.operands.iter().any(|operand| operand.kind == kind) {
            true => operands.split_off_first().map(|&id| Some(id)).ok_or_else(too_short),
            false => Ok(None),
        };
        let result_type = take(OperandKind::IdResultType)?;
        let result = take(OperandKind::IdResult)?;
        Ok(Self { op: rule.opcode, offset, result_type, result: result.unwrap_or(0), operands })
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(too_short)
    }

    /// The operands from this one on.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The same instruction without its first operands.
    pub fn skip(&self, count: usize) -> Self {
        Self { operands: self.rest(count), ..*self }
    }

    /// An operand that is one of an enumeration, read by its `from_u32`.
    pub fn choice<T>(&self, index: usize, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        from_word(word).ok_or_else(|| format!("{word} is no known {kind}"))
    }

    /// The string that starts at this operand.
    pub fn string(&self, index: usize) -> String {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }
}

fn too_short() -> String {
    "it lacks an operand".into()
}

/// A literal number of one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low))
}
