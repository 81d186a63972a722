//! Decides which calls LLVM inlines.
//!
//! The code generator has an inliner of its own, so the gain here is what only LLVM does afterwards: keeping private
//! variables in registers, and unrolling loops whose bounds are arguments. Budgets keep the work about linear in the
//! size of the source, however deep its calls go.

use rustc_hash::FxHashMap;

use super::attributes::is_builtin;
use crate::llvm::{Opcode, Shape, Value, space};

// These sizes count instructions. They are estimates of where more inlining costs more time to compile than it saves.

/// A builtin of at most this many instructions, of any vector width, is inlined.
const SMALL_BUILTIN: usize = 20;
/// What a call costs, before its arguments and results.
const CALL_COST: usize = 24;
/// What the extra copies of one function may add to one caller.
const COPIES_BUDGET: usize = 2_000;
/// How many times more those copies may add if they would free private variables, or the source asks for it.
const EAGERNESS: usize = 4;
/// No caller grows past this size.
const LARGEST_CALLER: usize = 40_000;
/// What all inlining may copy in all: this much, and some times the size of the functions so far.
const ALLOWANCE: usize = 200_000;
const ALLOWANCE_FACTOR: usize = 8;

/// Instructions that become no code once vectors are split.
fn is_free(instruction: Value) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Some(LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMAddrSpaceCast | LLVMAlloca | LLVMRet)
    )
}

/// About the number of instructions that this one becomes once its vectors are split.
pub fn split_size(instruction: Value) -> usize {
    if is_free(instruction) { 0 } else { instruction.ty().lanes().1 as usize }
}

pub fn size(function: Value) -> usize {
    function.instructions().map(split_size).sum()
}

/// Each component of an argument or result is stored and loaded again.
fn cost_of_call(call: Value, callee: Value) -> usize {
    CALL_COST + 2 * callee.params().chain([call]).map(|value| value.ty().lanes().1 as usize).sum::<usize>()
}

fn may_take_private_memory(function: Value) -> bool {
    function.params().any(|param| matches!(param.ty().shape(), Shape::Pointer(space::PRIVATE | space::GENERIC)))
}

pub struct Inliner {
    sizes: FxHashMap<Value, usize>,
    worthwhile_builtins: FxHashMap<Value, bool>,
    allowance: usize,
}

impl Inliner {
    pub fn new() -> Self {
        Self { sizes: FxHashMap::default(), worthwhile_builtins: FxHashMap::default(), allowance: ALLOWANCE }
    }

    /// Inlines small builtins and those that take private memory, and then those that they call.
    pub fn inline_builtins(&mut self, caller: Value) {
        loop {
            let calls: Vec<_> = caller.calls().filter(|&(_, callee)| self.is_worthwhile_builtin(callee)).collect();
            // Going backward, each split of a block has little to move.
            if calls.iter().rev().filter(|(call, _)| call.inline()).count() == 0 {
                return;
            }
        }
    }

    fn is_worthwhile_builtin(&mut self, callee: Value) -> bool {
        *self.worthwhile_builtins.entry(callee).or_insert_with(|| {
            let is_small = || callee.instructions().filter(|&inst| !is_free(inst)).nth(SMALL_BUILTIN).is_none();
            let is_candidate = !callee.is_declaration() && is_builtin(callee) && !callee.has_attribute("noinline");
            is_candidate && (may_take_private_memory(callee) || callee.has_attribute("alwaysinline") || is_small())
        })
    }

    /// Inlines the user's functions, which must have been simplified already, and deletes those that lose their last
    /// call.
    pub fn inline_functions(&mut self, caller: Value) {
        let is_candidate = |callee: Value| !is_builtin(callee) && !callee.has_attribute("noinline");
        let calls: Vec<_> = caller.calls().filter(|&(_, callee)| is_candidate(callee)).collect();
        let mut counts = FxHashMap::<Value, usize>::default();
        calls.iter().for_each(|&(_, callee)| *counts.entry(callee).or_default() += 1);
        let is_wrapper = caller.is_kernel() && calls.len() == 1;
        let mut caller_size = size(caller);
        self.allowance += caller_size * ALLOWANCE_FACTOR;

        for (call, callee) in calls.into_iter().rev() {
            let callee_size = *self.sizes.entry(callee).or_insert_with(|| size(callee));
            let is_eager = may_take_private_memory(callee) || callee.has_attribute("alwaysinline");
            let fits = callee_size * (counts[&callee] - 1) <= COPIES_BUDGET * if is_eager { EAGERNESS } else { 1 }
                && caller_size + callee_size <= LARGEST_CALLER
                && callee_size <= self.allowance;
            if (fits || is_wrapper || callee_size <= cost_of_call(call, callee)) && call.inline() {
                caller_size += callee_size;
                self.allowance = self.allowance.saturating_sub(callee_size);
                if callee.users().next().is_none() && !callee.is_kernel() {
                    self.sizes.remove(&callee);
                    self.worthwhile_builtins.remove(&callee);
                    callee.delete_function();
                }
            }
        }
    }
}
