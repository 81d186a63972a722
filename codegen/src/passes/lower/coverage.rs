//! Turns each count of coverage into one scalar addition for the whole batch.
//!
//! The amount is the number of lanes that count. Each thread has counters of its own, so no atomic is needed.
//!
//! Needs: uniform branches. It runs after the passes that analyze memory, which the counters would disturb. Leaves: no
//! `Count`. Cost: one walk.

use clift_ir::{Address, BinaryOp, Builder, Cast, Function, Op, Query, Space, Type, UnaryOp, Value};

use crate::ssa::edit::{Rewritten, rewrite};

pub fn lower_counts(function: &mut Function, width: u32) {
    rewrite(function, |b, value| {
        let Op::Count { counter, times, condition } = *b.function.op(value) else { return None };
        let lanes = match b.mask.take() {
            Some(mask) if b.function.as_constant(condition) == Some(1) => mask,
            Some(mask) => b.binary(BinaryOp::And, mask, condition),
            None => condition,
        };
        let items = items_in(b, lanes, width);
        let amount = b.binary_with(BinaryOp::Mul, items, times.into());
        let offset = counter as i32 * size_of::<u64>() as i32;
        let address = Address { base: b.query(Query::Counters, 0), index: None, offset };
        let before = b.load(Type::I64, address, Space::Global);
        let after = b.binary(BinaryOp::Add, before, amount);
        b.store(vec![after], address, Space::Global);
        Some(Rewritten::Parts(Vec::new()))
    });
}

/// The number of work-items for which a mask is true.
fn items_in(b: &mut Builder, lanes: Value, width: u32) -> Value {
    if b.function.as_constant(lanes) == Some(1) {
        b.int(Type::I64, width.into())
    } else if width == 1 {
        b.cast(Cast::ZExt, lanes, Type::I64)
    } else {
        let bits = b.push(Op::Ballot(lanes), Type::I64);
        b.unary(UnaryOp::Popcount, bits)
    }
}
