//! Makes integer division safe on any operands, and cheap by a constant.
//!
//! OpenCL gives `x / 0` an unspecified value, and a masked-off lane may hold anything; x86 faults on a zero divisor and
//! on `MIN / -1`. In both cases we divide by one instead. A constant divisor becomes a multiplication, after Granlund
//! and Montgomery.
//!
//! Needs: divisions of 32 or 64 bits. Leaves: no division that can fault. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{Builder, Compare, Function, Op, Value};

use crate::edit::rewrite;

pub fn lower_divisions(function: &mut Function) {
    rewrite(function, |b, value| {
        let Op::Binary(op @ (SDiv | UDiv | SRem | URem), x, y) = *b.function.op(value) else { return None };
        let signed = matches!(op, SDiv | SRem);
        let Some(divisor) = b.function.as_constant(y) else {
            let divisor = safe_divisor(b, x, y, signed);
            return Some(b.binary(op, x, divisor));
        };
        let divisor = divisor.max(1);
        if op == URem && divisor.is_power_of_two() {
            return Some(b.binary_with(And, x, (divisor - 1) as i64));
        }
        let quotient = if signed { signed_by(b, x, b.ty(x).signed(divisor)) } else { unsigned_by(b, x, divisor) };
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let whole = b.binary_with(Mul, quotient, divisor as i64);
        Some(b.binary(Sub, x, whole))
    });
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
    let (bits, log) = (b.ty(x).bits(), divisor.ilog2());
    if divisor.is_power_of_two() {
        return b.binary_with(LShr, x, log.into());
    }
    let (divisor, scaled) = (u128::from(divisor), 1u128 << (bits + log));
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
    let (ty, magnitude) = (b.ty(x), divisor.unsigned_abs());
    let (bits, log) = (ty.bits(), magnitude.ilog2());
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
