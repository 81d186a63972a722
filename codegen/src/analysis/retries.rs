//! Recognizes loops that repeat an atomic update only because another work-item got in between.
//!
//! Such a loop ends in a round that nobody disturbs, so it waits for nobody. Under masks too, the first lane to take its
//! turn at an address leaves in each round.

use clift_ir::{AtomicOp, BinaryOp, Block, Cast, Compare, Function, Op, Space, Value};
use cranelift_entity::SecondaryMap;

/// A condition that asks whether an update went through.
pub struct Retry {
    /// What is updated.
    pub pointer: Value,
    /// What says how things stand there. A loop retries only if it gets this anew in each round.
    pub latest: Value,
    /// The condition's value if the update did.
    pub on_success: bool,
}

impl Retry {
    pub fn of(function: &Function, homes: &SecondaryMap<Value, Block>, condition: Value) -> Option<Self> {
        use Compare::*;
        if let Op::Binary(BinaryOp::Xor, opposite, truth) = *function.op(condition)
            && function.as_constant(truth) == Some(1)
        {
            return Self::of(function, homes, opposite).map(|retry| Self { on_success: !retry.on_success, ..retry });
        }
        let Op::Compare(test @ (Eq | Ne | FEq | FNe), x, y) = *function.op(condition) else { return None };
        let (pointer, latest) = [(x, y), (y, x)].into_iter().find_map(|(found, wanted)| {
            let (found, wanted) = (bare(function, found), bare(function, wanted));
            // As a float, a NaN never equals itself.
            let swapped = (!test.is_float()).then(|| finds_what_was_read(function, homes, found, wanted));
            swapped
                .flatten()
                .zip(Some(wanted))
                .or_else(|| finds_own_zero(function, homes, found, wanted).zip(Some(found)))
        })?;
        Some(Self { pointer, latest, on_success: matches!(test, Eq | FEq) })
    }
}

/// Looks through what changes no bit.
fn bare(function: &Function, value: Value) -> Value {
    if let Op::Cast(Cast::Bits, inner) = *function.op(value) { bare(function, inner) } else { value }
}

/// Where an atomic reads, if it changes nothing there. That is how OpenCL C 1.2 spells an atomic load.
pub fn atomic_read(function: &Function, value: Value) -> Option<(Value, Space)> {
    use AtomicOp::*;
    match *function.op(value) {
        Op::Atomic { op: Add | Sub | Or | Xor, pointer, value, space } if function.as_constant(value) == Some(0) => {
            Some((pointer, space))
        }
        Op::CompareExchange { pointer, expected, value, space } if expected == value => Some((pointer, space)),
        _ => None,
    }
}

/// The address, if `found` is a compare-and-exchange that expects `wanted`, and that is the latest value seen there.
fn finds_what_was_read(
    function: &Function,
    homes: &SecondaryMap<Value, Block>,
    found: Value,
    wanted: Value,
) -> Option<Value> {
    let Op::CompareExchange { pointer, expected, .. } = *function.op(found) else { return None };
    let was_there = |value| {
        let value = bare(function, value);
        value == found
            || matches!(*function.op(value), Op::Load { address, .. } if address == pointer.into())
            || atomic_read(function, value).is_some_and(|(read, _)| read == pointer)
    };
    let is_fresh = match function.op(wanted) {
        Op::Phi(entries) => entries.iter().all(|entry| was_there(entry.1)),
        _ => was_there(wanted) && homes[wanted] == homes[found],
    };
    (bare(function, expected) == wanted && is_fresh).then_some(pointer)
}

/// The address, if `found` is an exchange just after one that left zero there, and `wanted` is zero. That is how a float
/// is added without a compare-and-exchange: take the sum out, put more back, and repeat with whatever that displaced.
fn finds_own_zero(
    function: &Function,
    homes: &SecondaryMap<Value, Block>,
    found: Value,
    wanted: Value,
) -> Option<Value> {
    let exchange = |value| match *function.op(value) {
        Op::Atomic { op: AtomicOp::Exchange, pointer, value, .. } => Some((pointer, value)),
        _ => None,
    };
    let (pointer, _) = exchange(found)?;
    let earlier = function.blocks[homes[found]].insts.iter().rev().skip_while(|&&value| value != found).skip(1);
    let last_effect = earlier.copied().find(|&value| function.op(value).has_effect())?;
    let (emptied, left) = exchange(last_effect)?;
    let is_zero = |value| function.as_constant(value) == Some(0);
    let has_same_size = function.ty(last_effect) == function.ty(found);
    (emptied == pointer && has_same_size && is_zero(left) && is_zero(wanted)).then_some(pointer)
}
