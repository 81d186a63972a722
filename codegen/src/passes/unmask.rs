//! Copies guarded code for the case that every lane is active, which is nearly always so behind a bounds check.
//!
//! The copy has no masks to test at its accesses. Guards inside a copy get copies in turn, while the original stays as
//! it is, so code grows with the depth of nesting rather than doubling at each level.
//!
//! Needs: linearized control flow. Leaves: masks that are constants. Cost: a walk for each level, and the budget.

use clift_ir::{Block, Builder, Cfg, Compare, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::access::is_padded;
use crate::edit::{placed, split_block, split_edge};

const LEVELS: usize = 3;

/// `budget` is the number of instructions that may be copied.
pub fn copy_for_all_lanes(function: &mut Function, width: u32, mut budget: usize) {
    let mut candidates = vec![Function::ENTRY];
    let is_entry_mask = |&(_, value): &(Block, Value)| *function.op(value) == Op::Query(Query::Active, 0);
    let entry_mask = placed(function, &Cfg::new(function)).find(is_entry_mask).map(|found| found.1);
    if let Some(mask) = entry_mask {
        let body = split_block(function, Function::ENTRY, function.params.len() + 1);
        candidates = vec![copy_region(function, Function::ENTRY, body, mask, width, &mut budget).unwrap_or(body)];
    }
    for _ in 0..LEVELS {
        let cfg = Cfg::new(function);
        let mut guards = Vec::new();
        while let Some(block) = candidates.pop() {
            let guard = guard_of(function, block).filter(|&(region, _)| cfg.predecessors(region) == [block]);
            guards.extend(guard.map(|(region, mask)| (block, region, mask)));
            candidates
                .extend(cfg.children(block).iter().rev().filter(|&&child| guard.is_none_or(|guard| guard.0 != child)));
        }
        for (guard, region, mask) in guards {
            candidates.push(copy_region(function, guard, region, mask, width, &mut budget).unwrap_or(region));
        }
    }
}

/// The block that this one enters if a mask has any lane, and that mask.
fn guard_of(function: &Function, block: Block) -> Option<(Block, Value)> {
    let Terminator::Branch(any, region, _) = function.blocks[block].end else { return None };
    let Op::Compare(Compare::Ne, lanes, none) = *function.op(any) else { return None };
    let Op::Ballot(mask) = *function.op(lanes) else { return None };
    (function.as_constant(none) == Some(0) && function.insts[lanes].mask.is_none()).then_some((region, mask))
}

/// Copies all that `start` dominates, if that pays, and gives the copy of `start`.
fn copy_region(
    function: &mut Function,
    from: Block,
    start: Block,
    mask: Value,
    width: u32,
    budget: &mut usize,
) -> Option<Block> {
    let cfg = Cfg::new(function);
    let blocks: Vec<_> = cfg.order().iter().copied().filter(|&block| cfg.dominates(start, block)).collect();
    let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts).map(|&value| &function.insts[value]);
    let accesses = insts().filter(|inst| inst.mask.is_some() && matches!(inst.op, Op::Load { .. } | Op::Store { .. }));
    // Local memory is blended rather than tested, and a barrier must stay one place.
    let is_tested =
        |op: &Op| matches!(op, Op::Load { access, .. } | Op::Store { access, .. } if !is_padded(access.space));
    if accesses.filter(|inst| is_tested(&inst.op)).count() < 2 || insts().any(|inst| inst.op == Op::Barrier) {
        return None;
    }
    *budget = budget.checked_sub(insts().count())?;

    let choice = split_edge(function, from, start);
    let new_blocks: FxHashMap<_, _> = blocks.iter().map(|&block| (block, function.add_block())).collect();
    let new_block = |block| new_blocks.get(&block).copied().unwrap_or(block);
    let mut copies = SecondaryMap::new();
    copies[mask] = Some(function.constant(Type::Bool, 1));
    for &block in &blocks {
        for value in function.blocks[block].insts.clone() {
            let copy = function.insts.push(function.insts[value].clone());
            function.blocks[new_block(block)].insts.push(copy);
            copies[value] = Some(copy);
        }
    }
    let new_value = |value| copies[value].unwrap_or(value);
    for &block in &blocks {
        for copy in function.blocks[new_block(block)].insts.clone() {
            let inst = &mut function.insts[copy];
            inst.map_uses(new_value);
            if let Op::Phi(entries) = &mut inst.op {
                entries.iter_mut().for_each(|entry| entry.0 = new_block(entry.0));
            }
        }
        let mut end = function.blocks[block].end.clone();
        for outside in end.successors().into_iter().filter(|next| !new_blocks.contains_key(next)) {
            for phi in function.phis(outside).to_vec() {
                let input = function.phi_input(phi, block).map(|input| (new_block(block), new_value(input)));
                function.phi_entries_mut(phi).extend(input);
            }
        }
        end.map_operands(new_value);
        end.map_successors(new_block);
        function.blocks[new_block(block)].end = end;
    }

    let mut b = Builder::new(function, choice);
    let lanes = b.push(Op::Ballot(mask), Type::I64);
    let has_all = b.compare_with(Compare::Eq, lanes, (u64::MAX >> (64 - width)) as i64);
    b.branch(has_all, new_block(start), start);
    Some(new_block(start))
}
