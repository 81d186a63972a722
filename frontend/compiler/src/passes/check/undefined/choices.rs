//! Finds the branches that only choose between values, as `a > b ? a : b` does.
//!
//! Such a branch on an undefined value does no harm if its result is thrown away, as scans and reductions do with their
//! spare lanes. So it makes its result undefined, and is reported only if that comes to matter.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Opcode, Shape, Value};
use crate::names::COUNT;
use crate::passes::check::checker::is_check;

/// A branch whose arms have more blocks than this counts as more than a choice.
const MOST_BLOCKS: usize = 24;

#[derive(Default)]
pub struct Choices {
    /// The phis where the arms of each choice meet.
    phis: FxHashMap<Value, Vec<Value>>,
    branches: FxHashMap<Value, Vec<Value>>,
}

fn has_no_effect(instruction: Value) -> bool {
    use Opcode::*;
    let only_computes = |callee: Value| {
        let name = callee.name();
        let meets_others = name.contains("_group_") && !name.contains("get_");
        is_check(callee)
            || name == COUNT
            || instruction.ty().shape() != Shape::Void && !meets_others && !name.starts_with("__clift_host_")
    };
    match instruction.opcode() {
        Some(LLVMStore | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMRet | LLVMUnreachable) => false,
        Some(LLVMCall) => instruction.callee().is_some_and(only_computes),
        _ => true,
    }
}

impl Choices {
    pub fn find(function: Value) -> Self {
        let order = function.reverse_postorder();
        let positions: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let is_quiet: Vec<_> = order.iter().map(|block| block.instructions().all(has_no_effect)).collect();
        // Takes the earliest block of the arms until only one is left. An edge that goes back belongs to a loop.
        let meeting_place = |mut position: usize| {
            let mut ends = BTreeSet::new();
            for _ in 0..MOST_BLOCKS {
                ends.extend(order[position].successors().iter().map(|next| positions[next]));
                position = ends.pop_first().filter(|&next| next > position)?;
                if ends.is_empty() {
                    return Some(order[position]);
                }
                is_quiet[position].then_some(())?;
            }
            None
        };
        let mut choices = Self::default();
        for (position, block) in order.iter().enumerate().filter(|(_, block)| block.successors().len() > 1) {
            if let Some(end) = meeting_place(position) {
                let phis: Vec<_> = end.instructions().take_while(|it| it.is(Opcode::LLVMPHI)).collect();
                phis.iter().for_each(|&phi| choices.branches.entry(phi).or_default().push(block.terminator()));
                choices.phis.insert(block.terminator(), phis);
            }
        }
        choices
    }

    /// The values that a branch chooses, if that is all that it does.
    pub fn chosen_by(&self, branch: Value) -> Option<&[Value]> {
        self.phis.get(&branch).map(Vec::as_slice)
    }

    /// The branches that choose a value.
    pub fn choosing(&self, phi: Value) -> &[Value] {
        self.branches.get(&phi).map_or(&[], Vec::as_slice)
    }
}
