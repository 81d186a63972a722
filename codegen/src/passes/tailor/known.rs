//! Folds what the [intervals](crate::analysis::intervals) of a launch's ids and sizes decide.
//!
//! Sizes become constants. Bounds checks that always hold go, and so do clamps that never bite. Arithmetic that cannot
//! wrap is marked so, which lets the address pass take unsigned indices apart as it does signed ones.
//!
//! Needs: queries still in place. Leaves: the same values in active lanes, and dead code. Cost: two walks.

use clift_ir::BinaryOp::*;
use clift_ir::{Builder, Cast, Cfg, Compare, Function, Op, Query, Type, Value};

use crate::analysis::intervals::{Interval, Intervals, QueryIntervals, compare};
use crate::ssa::edit::{Aliases, placed, replace_params};

/// Replaces each argument whose word is known. That of a pointer is its offset in local memory.
pub fn fix_arguments(kernel: &mut Function, words: &[Option<u64>]) {
    let types = kernel.params.clone();
    let (_, old_params) = replace_params(kernel, &types);
    let mut aliases = Aliases::default();
    let mut b = Builder::new(kernel, Function::ENTRY);
    for (index, (param, word)) in old_params.into_iter().zip(words).enumerate() {
        let new = match (*word, types[index]) {
            (None, _) => b.function.param(index),
            (Some(offset), Type::Ptr) => {
                let start = b.query(Query::LocalStart, 0);
                b.offset_by(start, offset as i64)
            }
            (Some(bits), ty) => b.function.constant(ty, bits),
        };
        aliases.set(param, new);
    }
    aliases.apply(kernel);
}

pub fn fold_known(function: &mut Function, of_queries: QueryIntervals) {
    let cfg = Cfg::new(function);
    let intervals = Intervals::new(function, &cfg, of_queries);
    let mut aliases = Aliases::default();
    for (block, value) in placed(function, &cfg).collect::<Vec<_>>() {
        let ty = function.ty(value);
        let op = function.op(value);
        if !(ty.is_int() || ty == Type::Bool) || !(op.is_pure() || matches!(op, Op::Phi(_))) {
            continue;
        }
        if let Some(number) = intervals.of(function, value).as_point() {
            aliases.set(value, Builder::new(function, block).int(ty, number));
        } else if let Some(operand) = deciding_operand(function, &intervals, value) {
            aliases.set(value, operand);
        } else if let Some(op) = stronger_form(function, &intervals, value) {
            function.insts[value].op = op;
        }
    }
    aliases.apply(function);
}

/// The operand that an operation always gives.
fn deciding_operand(function: &Function, intervals: &Intervals, value: Value) -> Option<Value> {
    let Op::Binary(op, x, y) = *function.op(value) else { return None };
    let is_ordered = |test, first, second| {
        compare(test, intervals.of(function, first), intervals.of(function, second)) == Some(true)
    };
    let at_most = if matches!(op, SMin | SMax) { Compare::SLe } else { Compare::ULe };
    let ordered = [(x, y), (y, x)].into_iter().find(|&(low, high)| is_ordered(at_most, low, high));
    let is_low_mask = || function.as_constant(y).is_some_and(|bits| bits & bits.wrapping_add(1) == 0);
    match op {
        SMin | UMin => Some(ordered?.0),
        SMax | UMax => Some(ordered?.1),
        SRem | URem => is_ordered(Compare::ULt, x, y).then_some(x),
        And => (is_low_mask() && is_ordered(Compare::ULe, x, y)).then_some(x),
        _ => None,
    }
}

/// An operation with the same result that later passes can do more with.
fn stronger_form(function: &mut Function, intervals: &Intervals, value: Value) -> Option<Op> {
    let of = |operand| intervals.of(function, operand);
    let ty = function.ty(value);
    match *function.op(value) {
        Op::Binary(op @ (Add | Sub | Mul), x, y) if ty == Type::I32 => {
            let promised = [(Add, AddNsw), (Sub, SubNsw), (Mul, MulNsw)].into_iter().find(|pair| pair.0 == op)?.1;
            Interval::exact(op, ty, of(x), of(y)).map(|_| Op::Binary(promised, x, y))
        }
        Op::Binary(Shl, x, count) if ty == Type::I32 => {
            let factor = 1 << function.as_constant(count).filter(|&count| count < 31)?;
            Interval::exact(Mul, ty, of(x), Interval::point(factor))?;
            Some(Op::Binary(MulNsw, x, function.constant(ty, factor as u64)))
        }
        Op::Binary(op @ (SDiv | SRem), x, y) if of(x).is_natural() && function.as_signed(y)? > 0 => {
            Some(Op::Binary(if op == SDiv { UDiv } else { URem }, x, y))
        }
        Op::Cast(Cast::ZExt, x) if function.ty(x) == Type::I32 && of(x).is_natural() => Some(Op::Cast(Cast::SExt, x)),
        _ => None,
    }
}
