//! Recognizes the counter of a loop such as `for (i = start; i < limit; i += step)`.

use clift_ir::{BinaryOp, Block, Cfg, Compare, Function, Op, Terminator, Value};

use super::loops::start_and_next;

/// The loop's one latch adds the step, and repeats while the sum is below the limit.
#[derive(Clone, Copy)]
pub struct RisingCounter {
    pub start: Value,
    pub step: Value,
    pub limit: Value,
    pub is_signed: bool,
}

impl RisingCounter {
    /// For a phi of the loop's header.
    pub fn of(function: &Function, cfg: &Cfg, header: Block, phi: Value) -> Option<Self> {
        let [(before, start), (latch, next)] = start_and_next(function, cfg, header, phi)?;
        let Terminator::Branch(stays, again, _) = function.blocks[latch].end else { return None };
        let Op::Compare(test @ (Compare::SLt | Compare::ULt), tested, limit) = *function.op(stays) else { return None };
        let Op::Binary(BinaryOp::Add | BinaryOp::AddNsw, x, y) = *function.op(next) else { return None };
        let (_, step) = [(x, y), (y, x)].into_iter().find(|pair| pair.0 == phi)?;
        let is_counter = again == header && tested == next && !cfg.dominates(header, before);
        is_counter.then_some(Self { start, step, limit, is_signed: test == Compare::SLt })
    }
}
