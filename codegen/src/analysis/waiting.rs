//! Finds loops that may be waiting for another work-item, such as a spin lock.
//!
//! Under masks the lane that won a lock would wait at the loop's exit for the lanes that wait for it. So kernels with
//! such loops run one lane to a batch, and let the group's other batches run on each repeat.
//!
//! Two kinds of loop look at what others did and yet never wait: one that only a count ends, and one that retries a
//! compare-and-exchange from the value that it found, since some work-item wins each round.

use clift_ir::{BinaryOp, Block, Cast, Cfg, Compare, Func, Function, Op, Space, Terminator, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::loops::{LoopData, Loops};
use crate::edit::{homes, placed};

pub fn observes_others(op: &Op) -> bool {
    match op {
        Op::Atomic { .. } | Op::CompareExchange { .. } => true,
        Op::Load { access, .. } => access.volatile && access.space != Space::Private,
        _ => false,
    }
}

/// The headers of the loops that branch on something that they observe of other work-items.
pub fn waiting_headers(function: &Function, cfg: &Cfg, observing: &dyn Fn(Func) -> bool) -> FxHashSet<Block> {
    let observes = |op: &Op| observes_others(op) || matches!(*op, Op::Call(callee, _) if observing(callee));
    let observations: Vec<_> = placed(function, cfg).filter(|&(_, value)| observes(function.op(value))).collect();
    let loops = Loops::new(function, cfg);
    let observant: FxHashSet<_> = observations.iter().flat_map(|&(block, _)| loops.around(block)).collect();
    if observant.is_empty() {
        return FxHashSet::default();
    }

    let mut tainted = SecondaryMap::with_default(false);
    observations.iter().for_each(|&(_, value)| tainted[value] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (_, value) in placed(function, cfg) {
            let mut taint = tainted[value];
            function.op(value).for_each_operand(|operand| taint |= tainted[operand]);
            changed |= std::mem::replace(&mut tainted[value], taint) != taint;
        }
    }
    let condition = |block: Block| match function.blocks[block].end {
        Terminator::Branch(on, ..) => Some(on),
        _ => None,
    };
    let homes = homes(function, cfg);
    let ends_a_retry = |block: Block| {
        let Terminator::Branch(on, yes, no) = function.blocks[block].end else { return false };
        let after_success = success(function, &homes, on).map(|truth| if truth { yes } else { no });
        after_success.zip(loops.innermost(block)).is_some_and(|(to, id)| !loops.contains(id, to))
    };
    let tests = |block: &&Block| condition(**block).is_some_and(|on| tainted[on]) && !ends_a_retry(**block);
    let waiting = cfg.order().iter().filter(tests).flat_map(|&block| loops.around(block));
    let ends_by_count = |id| {
        let data = &loops[id];
        let is_fixed = |step| {
            let step = if let Op::Cast(_, source) = *function.op(step) { source } else { step };
            !loops.contains(id, homes[step]) || matches!(function.op(step), Op::Query(..))
        };
        let counts = |on: Value| !tainted[on] && compares_counter(function, data, on, &is_fixed);
        !data.exits.is_empty() && data.exits.iter().all(|exit| condition(exit.0).is_some_and(counts))
    };
    waiting.filter(|&id| observant.contains(&id) && !ends_by_count(id)).map(|id| loops[id].header).collect()
}

/// Looks through what changes no bit.
fn bare(function: &Function, value: Value) -> Value {
    if let Op::Cast(Cast::Bits, inner) = *function.op(value) { bare(function, inner) } else { value }
}

/// Whether a condition compares a value that every round of the loop moves by the same step.
fn compares_counter(function: &Function, data: &LoopData, condition: Value, is_fixed: &dyn Fn(Value) -> bool) -> bool {
    let before_step = |value| match *function.op(value) {
        Op::Binary(BinaryOp::Add | BinaryOp::AddNsw, from, step) if is_fixed(step) => Some(from),
        Op::Binary(BinaryOp::Add | BinaryOp::AddNsw, step, from) if is_fixed(step) => Some(from),
        _ => None,
    };
    let is_counter = |value| {
        let phi = before_step(value).unwrap_or(value);
        data.latches.iter().all(|&latch| function.phi_input(phi, latch).and_then(before_step) == Some(phi))
    };
    matches!(*function.op(condition), Op::Compare(_, x, y) if is_counter(x) || is_counter(y))
}

/// If a condition asks whether an exchange found just what was there before, its truth when that is so.
fn success(function: &Function, homes: &SecondaryMap<Value, Block>, condition: Value) -> Option<bool> {
    let Op::Compare(test @ (Compare::Eq | Compare::Ne), x, y) = *function.op(condition) else { return None };
    let is_retry = |(found, wanted)| {
        let (found, wanted) = (bare(function, found), bare(function, wanted));
        let Op::CompareExchange { pointer, expected, .. } = *function.op(found) else { return false };
        let was_there = |value| {
            let value = bare(function, value);
            value == found || matches!(*function.op(value), Op::Load { address, .. } if address == pointer.into())
        };
        let is_fresh = match function.op(wanted) {
            Op::Phi(entries) => entries.iter().all(|entry| was_there(entry.1)),
            _ => was_there(wanted) && homes[wanted] == homes[found],
        };
        bare(function, expected) == wanted && is_fresh
    };
    [(x, y), (y, x)].into_iter().any(is_retry).then_some(test == Compare::Eq)
}
