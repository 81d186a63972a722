//! Shares a loop's approximate operations between the CPU's divider and its estimates.
//!
//! The divider is slow, but works beside the other vector units, whereas refining an estimate takes their time. So the
//! divider keeps as many operations as it can finish while the other units do the rest of the loop.

use clift_ir::{BinaryOp, Cfg, Function, Op, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, Shapes};
use crate::ssa::edit::placed;

// Times are in additions of one register, as measured with AVX-512 on a Sapphire Rapids Xeon.
const DIVIDER_TIME: u32 = 20;
/// How much longer the divider takes for a batch of doubles.
const DOUBLE_FACTOR: u32 = 3;
/// What the other units spend on an operation of the divider, and how much more on a refined estimate.
const ISSUE_TIME: u32 = 3;
const REFINEMENT_TIME: u32 = 4;

/// What one round of a loop asks of the vector units, without the loops inside it.
#[derive(Default)]
struct Demand {
    divider: u32,
    others: u32,
    /// These count as estimated so far.
    undecided: Vec<Value>,
}

/// The square root and its operand, if this value is the approximate reciprocal of one.
pub fn as_reciprocal_root(function: &Function, value: Value) -> Option<(Value, Value)> {
    let Op::Binary(BinaryOp::ApproxDiv, one, root) = *function.op(value) else { return None };
    let Op::Unary(UnaryOp::ApproxSqrt, square) = *function.op(root) else { return None };
    (function.as_constant(one) == Some(1f32.to_bits().into())).then_some((root, square))
}

/// The approximate operations that are best done exactly. A reciprocal root never is, nor the root that shares its estimate.
pub fn left_to_divider(function: &Function, cfg: &Cfg, shapes: &Shapes, loops: &Loops) -> FxHashSet<Value> {
    let work = || placed(function, cfg).filter(|&(_, value)| shapes.of(value) == Shape::Varying);
    let pairs = work().filter_map(|(_, value)| Some([value, as_reciprocal_root(function, value)?.0]));
    let always_estimated: FxHashSet<_> = pairs.flatten().collect();

    let mut demands = FxHashMap::<_, Demand>::default();
    for (block, value) in work().filter(|&(block, _)| !function.blocks[block].is_rare) {
        let demand = demands.entry(loops.innermost(block)).or_default();
        let is_double = function.ty(value) == Type::F64;
        match *function.op(value) {
            Op::Phi(_) | Op::Part(..) | Op::Load { .. } | Op::Store { .. } => {}
            Op::Binary(BinaryOp::ApproxDiv, ..) | Op::Unary(UnaryOp::ApproxSqrt, _) if !is_double => {
                demand.others += ISSUE_TIME + REFINEMENT_TIME;
                demand.undecided.extend(Some(value).filter(|value| !always_estimated.contains(value)));
            }
            Op::Binary(BinaryOp::FDiv | BinaryOp::ApproxDiv, ..)
            | Op::Unary(UnaryOp::Sqrt | UnaryOp::ApproxSqrt, _) => {
                demand.divider += if is_double { DOUBLE_FACTOR * DIVIDER_TIME } else { DIVIDER_TIME };
                demand.others += ISSUE_TIME;
            }
            _ => demand.others += 1 + u32::from(is_double),
        }
    }

    // Those that stay are spread evenly, so that the CPU finds other work to do beside each.
    let spread = |Demand { divider, others, undecided }| {
        let count = undecided.len();
        let room = (others.saturating_sub(divider) / (DIVIDER_TIME + REFINEMENT_TIME)) as usize;
        (0..room.min(count)).map(move |index| undecided[index * count / room.min(count)])
    };
    demands.into_values().flat_map(spread).collect()
}
