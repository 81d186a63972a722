//! Finds the lines of a kernel that vectorize badly, for `clift explain`.

use clift_ir::{BinaryOp, Cfg, Function, Location, Op, Terminator, Type, UnaryOp, Value};

use super::access::{AccessPattern, Transfer};
use super::loops::Loops;
use super::shapes::{Shape, Shapes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Gather,
    Scatter,
    /// A vector access where the lanes turn out to be neighbours, else a gather or scatter.
    TestedAccess,
    DivergentBranch,
    DivergentLoop,
    LaneByLane,
}

/// The varying branches of a normalized function, which linearization is about to remove.
pub fn divergences(function: &Function, cfg: &Cfg, shapes: &Shapes) -> Vec<(Location, Remark)> {
    let loops = Loops::new(function, cfg);
    let of_block = |&block| {
        let Terminator::Branch(mut condition, ..) = function.blocks[block].end else { return None };
        while let Op::Binary(BinaryOp::Xor, negated, _) = *function.op(condition) {
            condition = negated;
        }
        let remark = if loops.closed_by(block).is_some() { Remark::DivergentLoop } else { Remark::DivergentBranch };
        shapes.branch_varies(function, block).then(|| (function.insts[condition].location, remark))
    };
    cfg.order().iter().filter_map(of_block).collect()
}

/// What makes one instruction of a lowered function slow, if anything does.
pub fn remark_on(function: &Function, shapes: &Shapes, value: Value, width: u32) -> Option<Remark> {
    let op = function.op(value);
    if let Some(transfer) = Transfer::of(function, value) {
        return match AccessPattern::of(function, shapes, transfer, width) {
            AccessPattern::Uniform | AccessPattern::Dense(_) => None,
            AccessPattern::LikelyDense(..) => Some(Remark::TestedAccess),
            AccessPattern::Scattered => {
                Some(if matches!(op, Op::Load { .. }) { Remark::Gather } else { Remark::Scatter })
            }
        };
    }
    let by_lane = match *op {
        Op::Shuffle(..) => true,
        Op::Unary(op, _) => matches!(op, UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount),
        Op::Binary(BinaryOp::SMulHi | BinaryOp::UMulHi, ..) => function.ty(value) == Type::I64,
        Op::Binary(op, ..) => op.is_division(),
        _ => op.runs_in_turn(),
    };
    (by_lane && shapes.of(value) == Shape::Varying).then_some(Remark::LaneByLane)
}
