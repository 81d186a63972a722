//! Inlines calls, under a budget, since code size decides the time to a first result.
//!
//! A round inlines the calls that a function has now; simplifying between rounds drops the calls that constant
//! arguments made dead. What suspends a batch is always inlined, because only a kernel's own body can be cut. What
//! reads a key has a larger budget, because it shrinks once the key is known. A function that is seldom called stays
//! out of its callers' loops.
//!
//! Needs: nothing. Leaves: trivial phis and blocks. Cost: the size of the result.

use clift_ir::{Block, Cfg, Func, Function, Op, Slot, Terminator, Value};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::constructs::Constructs;
use crate::analysis::summary::Summaries;
use crate::ssa::edit::{Aliases, placed, split_block};

/// An estimate of the instructions that a call costs, before its arguments and results, which are each stored and
/// loaded again.
const CALL_COST: usize = 24;
/// How many instructions inlining may bring a function to. An estimate of what is worth its compile time, which was
/// about 4 ms for each thousand of Cranelift's instructions on a 2.0 GHz Skylake Xeon.
const BUDGET: usize = 1500;
/// The same for functions that read an image's key. An estimate of what leaves room for all formats until they fold.
const BUDGET_WITH_KEYS: usize = 40_000;

/// Says whether it inlined anything.
pub fn inline_round(caller: &mut Function, functions: &PrimaryMap<Func, Function>, summaries: &Summaries) -> bool {
    let cfg = Cfg::new(caller);
    let mut calls = FxHashMap::<Func, usize>::default();
    let mut size = 0;
    for (_, value) in placed(caller, &cfg) {
        size += 1;
        if let Op::Call(callee, _) = *caller.op(value) {
            *calls.entry(callee).or_default() += 1;
        }
    }
    // All calls to a function are inlined or none: a body that stays is compiled anyway.
    let mut candidates: Vec<_> = calls.into_iter().collect();
    candidates.sort_by_key(|&(callee, count)| (summaries[callee].size * count, callee));
    let mut chosen = SecondaryMap::with_default(false);
    for (callee, count) in candidates {
        let summary = &summaries[callee];
        let budget = if summary.constructs.contains(Constructs::KEY) { BUDGET_WITH_KEYS } else { BUDGET };
        let is_tiny =
            summary.size <= CALL_COST + 2 * (functions[callee].params.len() + functions[callee].results.len());
        let grown = size + summary.size * count;
        if summary.constructs.intersects(Constructs::SUSPENDING)
            || is_tiny
            || grown <= budget && !functions[callee].is_rare()
        {
            chosen[callee] = true;
            size = grown;
        }
    }

    let mut aliases = Aliases::default();
    let mut inlined = false;
    for &block in cfg.order() {
        // From the back, so that splitting moves each instruction once.
        let mut parts = FxHashMap::<Value, Vec<(Value, u32)>>::default();
        for position in (0..caller.blocks[block].insts.len()).rev() {
            let value = caller.blocks[block].insts[position];
            match *caller.op(value) {
                Op::Part(whole, index) => parts.entry(whole).or_default().push((value, index)),
                Op::Call(callee, _) if chosen[callee] => {
                    let results = splice(caller, block, position, &functions[callee]);
                    for (part, index) in parts.remove(&value).unwrap_or_default() {
                        aliases.set(part, results[index as usize]);
                    }
                    inlined = true;
                }
                _ => {}
            }
        }
    }
    aliases.apply(caller);
    inlined
}

/// Replaces the call at `position` by a copy of `callee`, and gives its results.
fn splice(caller: &mut Function, block: Block, position: usize, callee: &Function) -> Vec<Value> {
    let rest = split_block(caller, block, position + 1);
    let call = caller.blocks[block].insts.remove(position);
    let location = caller.insts[call].location;
    let mut arguments = Vec::new();
    caller.op(call).for_each_operand(|argument| arguments.push(argument));

    let first_slot = caller.slots.len();
    callee.slots.values().for_each(|&slot| _ = caller.slots.push(slot));
    let first_block = caller.blocks.len();
    callee.blocks.keys().for_each(|_| _ = caller.add_block());
    let new_block = |old: Block| Block::new(first_block + old.index());

    let cfg = Cfg::new(callee);
    let mut copies = SecondaryMap::new();
    for (home, old) in placed(callee, &cfg) {
        copies[old] = Some(match *callee.op(old) {
            Op::Param(index) => arguments[index as usize],
            _ => {
                let copy = caller.insts.push(callee.insts[old].clone());
                caller.blocks[new_block(home)].insts.push(copy);
                copy
            }
        });
    }
    let new_value = |caller: &mut Function, old: Value| {
        copies[old].unwrap_or_else(|| caller.constant(callee.ty(old), callee.as_constant(old).unwrap_or(0)))
    };

    let results: Vec<_> = callee.results.iter().map(|&ty| caller.add_phi(rest, ty, Vec::new())).collect();
    for &old in cfg.order() {
        let new = new_block(old);
        for copy in caller.blocks[new].insts.clone() {
            let mut op = std::mem::replace(&mut caller.insts[copy].op, Op::Fence);
            op.map_operands(|used| new_value(caller, used));
            match &mut op {
                Op::Phi(entries) => entries.iter_mut().for_each(|entry| entry.0 = new_block(entry.0)),
                Op::SlotAddress(slot) => *slot = Slot::new(first_slot + slot.index()),
                _ => {}
            }
            let inst = &mut caller.insts[copy];
            inst.op = op;
            if inst.location.line == 0 {
                inst.location = location;
            }
        }
        let mut end = callee.blocks[old].end.clone();
        end.map_operands(|used| new_value(caller, used));
        end.map_successors(new_block);
        if let Terminator::Return(values) = &end {
            results.iter().zip(values).for_each(|(&phi, &value)| caller.phi_entries_mut(phi).push((new, value)));
            end = Terminator::Jump(rest);
        }
        caller.blocks[new].end = end;
        caller.blocks[new].end_location = callee.blocks[old].end_location;
    }
    caller.blocks[block].end = Terminator::Jump(new_block(Function::ENTRY));
    results
}
