//! Spells rarer operations with common ones, so that a back end has few to know and both agree.
//!
//! An 8 or 16-bit value rides in a 32-bit lane whose upper bits mean nothing. Operations that those bits could disturb
//! are done in 32 bits.
//!
//! Needs: nothing. Leaves: no `MulAdd`, `FMin`, `FMax`, `CopySign` or conversion from `F64` to `half`; of narrow
//! integers only wrapping arithmetic, logic, selects and integer casts. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Builder, Cast, Compare, Function, Op, Type, UnaryOp, Value};

use crate::ssa::edit::rewrite;

pub fn expand(function: &mut Function, has_fma: bool) {
    rewrite(function, |b, value| {
        let ty = b.ty(value);
        match *b.function.op(value) {
            Op::MulAdd(x, y, z) if has_fma => Some(b.push(Op::Fma(x, y, z), ty)),
            Op::MulAdd(x, y, z) => {
                let product = b.binary(FMul, x, y);
                Some(b.binary(FAdd, product, z))
            }
            Op::Binary(op @ (FMin | FMax), x, y) => Some(extremum(b, op, x, y)),
            Op::Binary(CopySign, x, y) => Some(copy_sign(b, x, y)),
            Op::Cast(Cast::ToHalf, x) if b.ty(x) == Type::F64 => {
                let single = round_to_odd(b, x);
                Some(b.cast(Cast::ToHalf, single, ty))
            }
            Op::Cast(cast, x) => narrow_conversion(b, cast, x, ty),
            Op::Unary(op, x) if is_narrow(ty) => Some(narrow_unary(b, op, x)),
            Op::Binary(op, x, y) if is_narrow(ty) => narrow_binary(b, op, x, y),
            Op::Compare(op, x, y) if is_narrow(b.ty(x)) => {
                let [x, y] = [x, y].map(|side| widen(b, side, matches!(op, Compare::SLt | Compare::SLe)));
                let op = match op {
                    Compare::ULt => Compare::SLt,
                    Compare::ULe => Compare::SLe,
                    other => other,
                };
                Some(b.compare(op, x, y))
            }
            _ => None,
        }
    });
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn widen(b: &mut Builder, x: Value, signed: bool) -> Value {
    b.cast(if signed { Cast::SExt } else { Cast::ZExt }, x, Type::I32)
}

fn narrow_unary(b: &mut Builder, op: UnaryOp, x: Value) -> Value {
    let ty = b.ty(x);
    let mut wide = widen(b, x, op == UnaryOp::Abs);
    if op == UnaryOp::Ctz {
        wide = b.binary_with(Or, wide, 1 << ty.bits());
    }
    let mut result = b.unary(op, wide);
    if op == UnaryOp::Clz {
        result = b.binary_with(Sub, result, (32 - ty.bits()).into());
    }
    b.cast(Cast::Trunc, result, ty)
}

fn narrow_binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    if matches!(op, Add | AddNsw | Sub | SubNsw | Mul | MulNsw | And | Or | Xor) {
        return None;
    }
    let ty = b.ty(x);
    let bits = i64::from(b.ty(x).bits());
    let [x, mut y] = [x, y].map(|side| widen(b, side, matches!(op, SMulHi | SDiv | SRem | AShr | SMin | SMax)));
    if matches!(op, Shl | LShr | AShr | Rotl) {
        y = b.binary_with(And, y, bits - 1);
    }
    let result = match op {
        SMulHi | UMulHi => {
            let product = b.binary(Mul, x, y);
            b.binary_with(LShr, product, bits)
        }
        Rotl => {
            let shifted = b.binary(Shl, x, y);
            let fallen_out = b.binary_with(LShr, shifted, bits);
            b.binary(Or, shifted, fallen_out)
        }
        _ => b.binary(op, x, y),
    };
    Some(b.cast(Cast::Trunc, result, ty))
}

fn narrow_conversion(b: &mut Builder, cast: Cast, x: Value, to: Type) -> Option<Value> {
    match cast {
        Cast::SToFloat | Cast::UToFloat if is_narrow(b.ty(x)) => {
            let wide = widen(b, x, cast == Cast::SToFloat);
            Some(b.cast(Cast::SToFloat, wide, to))
        }
        Cast::FloatToS | Cast::FloatToU if is_narrow(to) => {
            let most = to.truncate(u64::MAX) as i64;
            let (low, high) = if cast == Cast::FloatToS { (!(most >> 1), most >> 1) } else { (0, most) };
            let wide = b.cast(Cast::FloatToS, x, Type::I32);
            let raised = b.binary_with(SMax, wide, low);
            let clamped = b.binary_with(SMin, raised, high);
            Some(b.cast(Cast::Trunc, clamped, to))
        }
        _ => None,
    }
}

fn extremum(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    // A select straight after this compare is one `minps` or `maxps`, which gives its second operand for a NaN.
    let pick = |b: &mut Builder, first, second| {
        let wins =
            if op == FMin { b.compare(Compare::FLt, first, second) } else { b.compare(Compare::FLt, second, first) };
        b.select(wins, first, second)
    };
    let infinity = if b.ty(x) == Type::F32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
    let magnitude = |b: &Builder, side| b.function.as_constant(side).map(|bits| bits & b.ty(x).truncate(u64::MAX) >> 1);
    if magnitude(b, y).is_some_and(|bits| bits != 0 && bits <= infinity) {
        return pick(b, x, y);
    }
    let unless_nan = pick(b, y, x);
    let is_nan = b.compare(Compare::FUnordered, x, x);
    b.select(is_nan, y, unless_nan)
}

fn copy_sign(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let (int, sign_bit) = if ty == Type::F32 { (Type::I32, i32::MIN.into()) } else { (Type::I64, i64::MIN) };
    let [x, y] = [x, y].map(|side| b.cast(Cast::Bits, side, int));
    let magnitude = b.binary_with(And, x, !sign_bit);
    let sign = b.binary_with(And, y, sign_bit);
    let bits = b.binary(Or, magnitude, sign);
    b.cast(Cast::Bits, bits, ty)
}

/// An `F32` that rounds to a half as this `F64` does: cut toward zero, and odd if anything was lost.
fn round_to_odd(b: &mut Builder, x: Value) -> Value {
    let nearest = b.cast(Cast::Float, x, Type::F32);
    let back = b.cast(Cast::Float, nearest, Type::F64);
    let [size, size_back] = [x, back].map(|side| b.unary(UnaryOp::FAbs, side));
    let grew = b.compare(Compare::FLt, size, size_back);
    let step = b.cast(Cast::SExt, grew, Type::I32);
    let inexact = b.compare(Compare::FNe, x, back);
    let sticky = b.cast(Cast::ZExt, inexact, Type::I32);
    let bits = b.cast(Cast::Bits, nearest, Type::I32);
    let cut = b.binary(Add, bits, step);
    let odd = b.binary(Or, cut, sticky);
    b.cast(Cast::Bits, odd, Type::F32)
}
