//! Makes integer division safe on any operands, and cheap by a constant.
//!
//! OpenCL gives `x / 0` an unspecified value, and a masked-off lane may hold anything; x86 faults on a zero divisor and
//! on `MIN / -1`. In both cases we divide by one instead. A constant divisor becomes a multiplication, after Granlund
//! and Montgomery. No CPU divides vectors of integers, so a varying 32-bit division is done, exactly, in doubles.
//!
//! Needs: divisions of 32 or 64 bits. Leaves: no division that can fault. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{Builder, Cast, Cfg, Compare, Function, Op, Type, UnaryOp, Value};
use rustc_hash::FxHashSet;

use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::rewrite;

pub fn lower_divisions(function: &mut Function, shape_inputs: ShapeInputs) {
    let is_division = |inst: &clift_ir::Inst| matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem, ..));
    if !function.insts.values().any(is_division) {
        return;
    }
    let shapes = Shapes::new(function, &Cfg::new(function), shape_inputs);
    let divisor_is_uniform = |(value, inst): (Value, &clift_ir::Inst)| match inst.op {
        Op::Binary(_, _, divisor) if shapes.is_uniform(divisor) => Some(value),
        _ => None,
    };
    let by_uniform: FxHashSet<_> =
        function.insts.iter().filter(|(_, inst)| is_division(inst)).filter_map(divisor_is_uniform).collect();
    rewrite(function, |b, value| {
        let Op::Binary(op @ (SDiv | UDiv | SRem | URem), x, y) = *b.function.op(value) else { return None };
        let ty = b.ty(x);
        let signed = matches!(op, SDiv | SRem);
        let (quotient, divisor) = match b.function.as_constant(y).map(|divisor| divisor.max(1)) {
            Some(divisor) if op == URem && divisor.is_power_of_two() => {
                return Some(b.binary_with(And, x, (divisor - 1) as i64));
            }
            Some(divisor) if signed => (signed_by(b, x, ty.signed(divisor)), b.function.constant(ty, divisor)),
            Some(divisor) => (unsigned_by(b, x, divisor), b.function.constant(ty, divisor)),
            None if ty == Type::I32 && !shapes.is_uniform(value) => {
                let divisor = b.binary_with(UMax, y, 1);
                (in_doubles(b, x, divisor, signed, by_uniform.contains(&value)), divisor)
            }
            None => {
                let divisor = safe_divisor(b, x, y, signed);
                return Some(b.binary(op, x, divisor));
            }
        };
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let whole = b.binary(Mul, quotient, divisor);
        Some(b.binary(Sub, x, whole))
    });
}

fn in_doubles(b: &mut Builder, x: Value, y: Value, signed: bool, by_uniform: bool) -> Value {
    let [x, y] = [x, y].map(|side| b.cast(if signed { Cast::SToFloat } else { Cast::UToFloat }, side, Type::F64));
    let ratio = if by_uniform {
        // A reciprocal that is a little too large lifts an exact multiple over its quotient, and no other ratio.
        let nudged_one = b.float(Type::F64, 1.0 + 4096.0 * f64::EPSILON);
        let reciprocal = b.binary(FDiv, nudged_one, y);
        b.binary(FMul, x, reciprocal)
    } else {
        b.binary(FDiv, x, y)
    };
    // Adding this leaves an integer in the low bits.
    let whole = b.unary(UnaryOp::FTrunc, ratio);
    let magic = b.float(Type::F64, 1.5 / f64::EPSILON);
    let shifted = b.binary(FAdd, whole, magic);
    let bits = b.cast(Cast::Bits, shifted, Type::I64);
    b.cast(Cast::Trunc, bits, Type::I32)
}

fn safe_divisor(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    if !signed {
        return b.binary_with(UMax, y, 1);
    }
    let ty = b.ty(x);
    let by_zero = b.compare_with(Compare::Eq, y, 0);
    let of_lowest = b.compare_with(Compare::Eq, x, 1 << (ty.bits() - 1));
    let by_minus_one = b.compare_with(Compare::Eq, y, -1);
    let overflows = b.binary(And, of_lowest, by_minus_one);
    let would_fault = b.binary(Or, by_zero, overflows);
    let one = b.int(ty, 1);
    b.select(would_fault, one, y)
}

fn unsigned_by(b: &mut Builder, x: Value, divisor: u64) -> Value {
    let bits = b.ty(x).bits();
    let log = divisor.ilog2();
    if divisor.is_power_of_two() {
        return b.binary_with(LShr, x, log.into());
    }
    let divisor = u128::from(divisor);
    let scaled = 1u128 << (bits + log);
    if divisor - scaled % divisor <= 1 << log {
        let high = b.binary_with(UMulHi, x, (scaled / divisor + 1) as i64);
        return b.binary_with(LShr, high, log.into());
    }
    // The multiplier needs one bit more than the type has, so its top bit is added separately.
    let multiplier = (((2 << log) - divisor) << bits) / divisor + 1;
    let high = b.binary_with(UMulHi, x, multiplier as i64);
    let rest = b.binary(Sub, x, high);
    let half = b.binary_with(LShr, rest, 1);
    let sum = b.binary(Add, half, high);
    b.binary_with(LShr, sum, log.into())
}

fn signed_by(b: &mut Builder, x: Value, divisor: i64) -> Value {
    let ty = b.ty(x);
    let magnitude = divisor.unsigned_abs();
    let bits = ty.bits();
    let log = magnitude.ilog2();
    let sign = b.binary_with(AShr, x, (bits - 1).into());
    let quotient = if magnitude.is_power_of_two() {
        let bias = b.binary_with(And, sign, (magnitude - 1) as i64);
        let biased = b.binary(Add, x, bias);
        b.binary_with(AShr, biased, log.into())
    } else {
        let multiplier = (1u128 << (bits + log)) / u128::from(magnitude) + 1;
        let high = b.binary_with(SMulHi, x, multiplier as i64);
        let sum = b.binary(Add, high, x);
        let floor = b.binary_with(AShr, sum, log.into());
        b.binary(Sub, floor, sign)
    };
    if divisor > 0 {
        return quotient;
    }
    let zero = b.int(ty, 0);
    b.binary(Sub, zero, quotient)
}
