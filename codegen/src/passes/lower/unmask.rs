//! Copies guarded code for the case that every lane is active, which is nearly always so behind a bounds check.
//!
//! The copy has no masks to test at its accesses. Guards inside a copy get copies in turn, while the original stays as
//! it is, so code grows with the depth of nesting rather than doubling at each level. A mask that compares ids is known
//! to be full from its first and last lanes, so the usual path never makes it.
//!
//! Needs: linearized control flow. Leaves: masks that are constants. Cost: a walk for each level, and the budget.

use clift_ir::{BinaryOp, Block, Builder, Cfg, Compare, Function, Op, Query, Terminator, Type, Value};

use crate::analysis::access::{Transfer, is_padded};
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::mask::full_mask;
use crate::ssa::copy::BlockCopy;
use crate::ssa::edit::{rename_predecessor, split_block};

/// How many levels of nested guards get copies. An estimate of where the code stops repaying its size.
const MAX_LEVELS: usize = 3;
/// How deep into a mask's definition to look. An estimate of the longest bounds check, in three dimensions.
const MAX_MASK_DEPTH: u32 = 6;
/// Each copy walks the whole function, so the budget must bound their number too. A copy counts as at least this
/// many instructions, which is an estimate.
const LEAST_COPY_COST: usize = 30;

/// `budget` is the number of instructions that may be copied.
pub fn copy_for_all_lanes(function: &mut Function, shape_inputs: ShapeInputs, width: u32, budget: usize) {
    let mut copier = GuardCopier { shape_inputs, width, budget };
    let mut candidates = vec![Function::ENTRY];
    if let Some((position, mask)) = entry_mask(function) {
        let body = split_block(function, Function::ENTRY, position + 1);
        candidates = vec![copier.copy(function, &Cfg::new(function), Function::ENTRY, body, mask).unwrap_or(body)];
    }
    for _ in 0..MAX_LEVELS {
        let cfg = Cfg::new(function);
        let mut guards = Vec::new();
        while let Some(block) = candidates.pop() {
            let guard = guard_of(function, block).filter(|&(region, _)| cfg.predecessors(region) == [block]);
            guards.extend(guard.map(|(region, mask)| (block, region, mask)));
            candidates
                .extend(cfg.children(block).iter().rev().filter(|&&child| guard.is_none_or(|guard| guard.0 != child)));
        }
        for (guard, region, mask) in guards {
            candidates.push(copier.copy(function, &cfg, guard, region, mask).unwrap_or(region));
        }
    }
}

/// Where the mask of a partial batch is made, if there is one.
fn entry_mask(function: &Function) -> Option<(usize, Value)> {
    let is_lanes_left =
        |value| matches!(*function.op(value), Op::Cast(_, of) if *function.op(of) == Op::Query(Query::LanesLeft, 0));
    let is_mask =
        |&(_, value): &(usize, Value)| matches!(*function.op(value), Op::Compare(_, _, left) if is_lanes_left(left));
    function.blocks[Function::ENTRY].insts.iter().copied().enumerate().find(is_mask)
}

/// The block that this one enters if a mask has any lane, and that mask.
fn guard_of(function: &Function, block: Block) -> Option<(Block, Value)> {
    let Terminator::Branch(any, region, _) = function.blocks[block].end else { return None };
    let Op::Compare(Compare::Ne, lanes, none) = *function.op(any) else { return None };
    let Op::Ballot(mask) = *function.op(lanes) else { return None };
    (function.as_constant(none) == Some(0) && function.insts[lanes].mask.is_none()).then_some((region, mask))
}

struct GuardCopier<'a> {
    shape_inputs: ShapeInputs<'a>,
    width: u32,
    budget: usize,
}

impl GuardCopier<'_> {
    /// Copies all that `start` dominates, if that pays, and goes there from `guard` if the mask is full. Gives the copy
    /// of `start`.
    fn copy(&mut self, function: &mut Function, cfg: &Cfg, guard: Block, start: Block, mask: Value) -> Option<Block> {
        let blocks: Vec<_> = cfg.subtree(start).collect();
        let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        // Local memory is blended rather than tested, and a barrier must stay one place.
        let mut transfers = insts().filter_map(|&value| Transfer::of(function, value));
        if !transfers.any(|transfer| transfer.mask.is_some() && !is_padded(transfer.access.space))
            || insts().any(|&value| *function.op(value) == Op::Barrier)
        {
            return None;
        }
        self.budget = self.budget.checked_sub(insts().count().max(LEAST_COPY_COST))?;
        let shapes = Shapes::new(function, &Cfg::new(function), self.shape_inputs);

        let partial = split_block(function, guard, function.blocks[guard].insts.len());
        let full = duplicate(function, &blocks, partial, guard, mask);
        let mut b = Builder::new(function, guard);
        let is_full = self.surely_all(&mut b, &shapes, mask, true, MAX_MASK_DEPTH).unwrap_or_else(|| {
            let lanes = b.push(Op::Ballot(mask), Type::I64);
            b.compare_with(Compare::Eq, lanes, full_mask(self.width))
        });
        b.branch(is_full, full, partial);
        Some(full)
    }

    /// A scalar test that implies that every lane of `mask` is `truth`.
    fn surely_all(&self, b: &mut Builder, shapes: &Shapes, mask: Value, truth: bool, depth: u32) -> Option<Value> {
        let expect = |b: &mut Builder, test| if truth { test } else { b.not(test) };
        if shapes.is_uniform(mask) {
            return Some(expect(b, mask));
        }
        let depth = depth.checked_sub(1)?;
        match *b.function.op(mask) {
            Op::Binary(BinaryOp::Xor, x, y) if b.function.as_constant(y) == Some(1) => {
                self.surely_all(b, shapes, x, !truth, depth)
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), x, y) => {
                let x = self.surely_all(b, shapes, x, truth, depth)?;
                let y = self.surely_all(b, shapes, y, truth, depth)?;
                Some(b.binary(if (op == BinaryOp::And) == truth { BinaryOp::And } else { BinaryOp::Or }, x, y))
            }
            Op::Compare(op, x, y) if b.ty(x).is_int() && (shapes.is_uniform(x) || shapes.is_uniform(y)) => {
                let (moving, fixed) = if shapes.is_uniform(y) { (x, y) } else { (y, x) };
                let stride = shapes.of(moving).stride().filter(|stride| (1..1 << 16).contains(stride))?;
                let span = stride * i64::from(self.width - 1);
                let first_lane = b.int(Type::I32, 0);
                let first = b.push(Op::Shuffle(moving, first_lane), b.ty(moving));
                if matches!(op, Compare::Eq | Compare::Ne) {
                    let distance = b.binary(BinaryOp::Sub, fixed, first);
                    let span = b.int(b.ty(x), span);
                    return ((op == Compare::Ne) == truth).then(|| b.compare(Compare::ULt, span, distance));
                }
                // Lanes rise, unless they wrap, so the end that is nearer to failing decides.
                let last = b.binary_with(BinaryOp::Add, first, span);
                let rises = b.compare(
                    if matches!(op, Compare::SLt | Compare::SLe) { Compare::SLt } else { Compare::ULt },
                    first,
                    last,
                );
                let end = if (moving == x) == truth { last } else { first };
                let test = if moving == x { b.compare(op, end, fixed) } else { b.compare(op, fixed, end) };
                let holds = expect(b, test);
                Some(b.binary(BinaryOp::And, rises, holds))
            }
            _ => None,
        }
    }
}

/// Copies a dominator subtree with `mask` made true, and gives the copy of its first block. That is entered from
/// `new_entrance` rather than `old_entrance`.
fn duplicate(
    function: &mut Function,
    blocks: &[Block],
    old_entrance: Block,
    new_entrance: Block,
    mask: Value,
) -> Block {
    let all_lanes = function.constant(Type::Bool, 1);
    let outside = |value| if value == mask { all_lanes } else { value };
    let copy = BlockCopy::new(function, blocks, outside);
    rename_predecessor(function, copy.block(blocks[0]), old_entrance, new_entrance);
    for &block in blocks {
        for next in function.blocks[block].end.successors().into_iter().filter(|&next| copy.block(next) == next) {
            for phi in function.phis(next).to_vec() {
                let input = function.phi_input(phi, block).map(|input| copy.value(input).unwrap_or(outside(input)));
                function.phi_entries_mut(phi).extend(input.map(|input| (copy.block(block), input)));
            }
        }
    }
    copy.block(blocks[0])
}
