//! Does varying comparisons, conversions and divisions as signed 32-bit ones where the values allow it.
//!
//! Ids are 64 bits wide and unsigned, which costs twice the registers and several instructions a compare. In
//! `get_global_id(0) < n` the id is small, so `n` can be clamped, once, to be small too.
//!
//! Needs: queries still in place. Leaves: the same values in active lanes. Cost: one walk.

use clift_ir::{BinaryOp, Builder, Cast, Cfg, Compare, Function, Op, Type, Value};

use crate::analysis::bounds::Bounds;
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::rewrite;

/// Values below this are small, and any other is clamped to it.
const LIMIT: u64 = i32::MAX as u64;

pub fn narrow_compares(function: &mut Function, shape_inputs: ShapeInputs, bounds: Bounds) {
    let shapes = Shapes::new(function, &Cfg::new(function), shape_inputs);
    rewrite(function, |b, value| {
        if shapes.is_uniform(value) {
            return None;
        }
        let is_small = |side| bounds.upper(b.function, side) < LIMIT;
        match *b.function.op(value) {
            Op::Compare(op, x, y) if b.ty(x).is_int() => {
                let signed = matches!(op, Compare::SLt | Compare::SLe);
                let unsigned = matches!(op, Compare::ULt | Compare::ULe);
                let small_x = is_small(x);
                let small_y = is_small(y);
                let fits = (small_x || small_y && shapes.is_uniform(x)) && (small_y || shapes.is_uniform(y));
                (fits && (unsigned || b.ty(x) == Type::I64)).then(|| {
                    let [x, y] = [(x, small_x), (y, small_y)].map(|(side, small)| narrow(b, side, small, signed));
                    let op = match op {
                        Compare::ULt => Compare::SLt,
                        Compare::ULe => Compare::SLe,
                        other => other,
                    };
                    b.compare(op, x, y)
                })
            }
            Op::Binary(op @ (BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem), x, y) => {
                let unsigned = matches!(op, BinaryOp::UDiv | BinaryOp::URem);
                let fits = is_small(x) && (is_small(y) || unsigned && shapes.is_uniform(y));
                (fits && (unsigned || b.ty(x) == Type::I64)).then(|| {
                    let [x, y] = [x, y].map(|side| narrow(b, side, bounds.upper(b.function, side) < LIMIT, false));
                    let result = match op {
                        _ if b.function.as_constant(y).is_some() && unsigned => b.binary(op, x, y),
                        BinaryOp::UDiv | BinaryOp::SDiv => b.binary(BinaryOp::SDiv, x, y),
                        _ => b.binary(BinaryOp::SRem, x, y),
                    };
                    b.cast(Cast::ZExt, result, b.ty(value))
                })
            }
            Op::Cast(cast @ (Cast::SToFloat | Cast::UToFloat), x) => {
                (is_small(x) && (cast, b.ty(x)) != (Cast::SToFloat, Type::I32)).then(|| {
                    let x = b.cast(Cast::Trunc, x, Type::I32);
                    b.cast(Cast::SToFloat, x, b.ty(value))
                })
            }
            _ => None,
        }
    });
}

/// An `I32` that compares with any small number as `side` does.
fn narrow(b: &mut Builder, mut side: Value, is_small: bool, signed: bool) -> Value {
    if let Some(bits) = b.function.as_constant(side).filter(|_| is_small) {
        return b.function.constant(Type::I32, bits);
    }
    if !is_small && signed {
        side = b.binary_with(BinaryOp::SMax, side, -1);
        side = b.binary_with(BinaryOp::SMin, side, LIMIT as i64);
    } else if !is_small {
        side = b.binary_with(BinaryOp::UMin, side, LIMIT as i64);
    }
    b.cast(Cast::Trunc, side, Type::I32)
}
