//! Spells conversions of `half` with integer operations, for Cranelift, which has no instructions for them.
//!
//! Needs: no conversion from `F64` to `half`. Leaves: no conversion of a `half`. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{Builder, Cast, Compare, Function, Op, Type, Value};

use crate::ssa::edit::rewrite;

pub fn expand_halves(function: &mut Function) {
    rewrite(function, |b, value| match *b.function.op(value) {
        Op::Cast(Cast::FromHalf, x) => Some(from_half(b, x)),
        Op::Cast(Cast::ToHalf, x) => Some(to_half(b, x)),
        _ => None,
    });
}

/// Moves the fields into place and corrects the exponent. A subnormal is a count of 2^-24.
fn from_half(b: &mut Builder, half: Value) -> Value {
    let bits = b.cast(Cast::ZExt, half, Type::I32);
    let magnitude = b.binary_with(And, bits, 0x7fff);
    let fields = b.binary_with(Shl, magnitude, 13);
    let is_finite = b.compare_with(Compare::SLt, magnitude, 0x7c00);
    let [finite, special] = [127 - 15, 255 - 31].map(|step| b.int(Type::I32, step << 23));
    let correction = b.select(is_finite, finite, special);
    let normal = b.binary(Add, fields, correction);

    let count = b.cast(Cast::SToFloat, magnitude, Type::F32);
    let unit = b.float(Type::F32, 1.0 / f64::from(1 << 24));
    let subnormal = b.binary(FMul, count, unit);
    let subnormal = b.cast(Cast::Bits, subnormal, Type::I32);
    let is_subnormal = b.compare_with(Compare::SLt, magnitude, 0x400);
    let result = b.select(is_subnormal, subnormal, normal);

    let sign = b.binary(Xor, bits, magnitude);
    let sign = b.binary_with(Shl, sign, 16);
    let result = b.binary(Or, result, sign);
    b.cast(Cast::Bits, result, Type::F32)
}

fn to_half(b: &mut Builder, x: Value) -> Value {
    let bits = b.cast(Cast::Bits, x, Type::I32);
    let magnitude = b.binary_with(And, bits, 0x7fff_ffff);

    // Adding just under half of the last place, and the last bit itself, rounds to even.
    let kept = b.binary_with(LShr, magnitude, 13);
    let odd = b.binary_with(And, kept, 1);
    let nudged = b.binary_with(Add, magnitude, 0xfff - ((127 - 15) << 23));
    let rounded = b.binary(Add, nudged, odd);
    let normal = b.binary_with(LShr, rounded, 13);
    let normal = b.binary_with(SMin, normal, 0x7c00);

    // The last place of one half is 2^-24, so adding it leaves a subnormal's bits at the bottom.
    let one_half = b.float(Type::F32, 0.5);
    let size = b.cast(Cast::Bits, magnitude, Type::F32);
    let sum = b.binary(FAdd, size, one_half);
    let sum = b.cast(Cast::Bits, sum, Type::I32);
    let subnormal = b.binary_with(Sub, sum, 0.5f32.to_bits().into());
    let is_subnormal = b.compare_with(Compare::SLt, magnitude, (127 - 14) << 23);
    let number = b.select(is_subnormal, subnormal, normal);

    let payload = b.binary_with(And, kept, 0x1ff);
    let nan = b.binary_with(Or, payload, 0x7e00);
    let is_number = b.compare_with(Compare::SLt, magnitude, 0x7f80_0001);
    let result = b.select(is_number, number, nan);

    let sign = b.binary(Xor, bits, magnitude);
    let sign = b.binary_with(LShr, sign, 16);
    let result = b.binary(Or, result, sign);
    b.cast(Cast::Trunc, result, Type::I16)
}
