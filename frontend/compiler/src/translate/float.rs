//! Floating-point operations that the kernel IR has no one instruction for.
//!
//! A `half` travels as its bits and is computed in `F32`, which has enough precision for the second rounding to do no
//! harm.

use clift_ir::{BinaryOp, Cast, Compare, Op, Type, UnaryOp, Value};
use smallvec::smallvec;

use super::body::Body;
use super::integer::Int;
use super::parts;

const HALF: Type = Type::I16;
const HALF_SIGN: i64 = 0x8000;

impl Body<'_> {
    /// Converts among `half`, `F32` and `F64`, with one rounding.
    pub fn convert_float(&mut self, value: Value, to: Type) -> Value {
        match (self.build.ty(value), to) {
            (_, HALF) => self.build.cast(Cast::ToHalf, value, HALF),
            (HALF, _) => {
                let single = self.build.cast(Cast::FromHalf, value, Type::F32);
                self.build.cast(Cast::Float, single, to)
            }
            _ => self.build.cast(Cast::Float, value, to),
        }
    }

    fn widen(&mut self, value: Value) -> Value {
        if self.build.ty(value) == HALF { self.convert_float(value, Type::F32) } else { value }
    }

    /// Applies an operation on `F32` or `F64` to operands of any floating-point type.
    fn computed<const N: usize>(
        &mut self,
        operands: [Value; N],
        op: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let ty = self.build.ty(operands[0]);
        let wide = operands.map(|operand| self.widen(operand));
        let result = op(self, wide);
        self.convert_float(result, ty)
    }

    pub fn float_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        match (self.build.ty(a), op) {
            (HALF, UnaryOp::FNeg) => self.build.binary_with(BinaryOp::Xor, a, HALF_SIGN),
            (HALF, UnaryOp::FAbs) => self.build.binary_with(BinaryOp::And, a, !HALF_SIGN),
            _ => self.computed([a], |body, [a]| body.build.unary(op, a)),
        }
    }

    pub fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        if (self.build.ty(a), op) == (HALF, BinaryOp::CopySign) {
            let size = self.float_unary(UnaryOp::FAbs, a);
            let sign = self.build.binary_with(BinaryOp::And, b, HALF_SIGN);
            return self.build.binary(BinaryOp::Or, size, sign);
        }
        self.computed([a, b], |body, [a, b]| body.build.binary(op, a, b))
    }

    pub fn multiply_add(&mut self, [a, b, c]: [Value; 3], fused: bool) -> Value {
        let ty = self.build.ty(a);
        if ty != HALF {
            return self.build.push(if fused { Op::Fma(a, b, c) } else { Op::MulAdd(a, b, c) }, ty);
        }
        // In `F32` the product is exact.
        self.computed([a, b, c], |body, [a, b, c]| {
            let product = body.build.binary(BinaryOp::FMul, a, b);
            body.sum_rounded_to_odd(product, c)
        })
    }

    /// An `F32` that rounds to a `half` as the exact sum does: cut toward zero, and odd if anything was lost.
    fn sum_rounded_to_odd(&mut self, x: Value, y: Value) -> Value {
        use BinaryOp::*;
        let b = &mut self.build;
        let sum = b.binary(FAdd, x, y);
        let y_kept = b.binary(FSub, sum, x);
        let x_kept = b.binary(FSub, sum, y_kept);
        let [x_lost, y_lost] = [(x, x_kept), (y, y_kept)].map(|(whole, kept)| b.binary(FSub, whole, kept));
        let lost = b.binary(FAdd, x_lost, y_lost);

        let [bits, lost_bits] = [sum, lost].map(|number| b.cast(Cast::Bits, number, Type::I32));
        let signs = b.binary(Xor, bits, lost_bits);
        let step = b.binary_with(AShr, signs, 31);
        let cut = b.binary(Add, bits, step);
        let odd = b.binary_with(Or, cut, 1);
        let odd = b.cast(Cast::Bits, odd, Type::F32);
        // An infinite sum loses a NaN, which does not count.
        let zero = b.float(Type::F32, 0.0);
        let size = b.unary(UnaryOp::FAbs, lost);
        let is_inexact = b.compare(Compare::FLt, zero, size);
        b.select(is_inexact, odd, sum)
    }

    /// The predicate's bits say what gives true: equal, greater, less, unordered.
    pub fn float_compare(&mut self, predicate: u8, a: Value, b: Value) -> Value {
        let a = self.widen(a);
        let b = self.widen(b);
        match predicate {
            0b0000 => self.build.int(Type::Bool, 0),
            0b0001 => self.build.compare(Compare::FEq, a, b),
            0b0010 => self.build.compare(Compare::FLt, b, a),
            0b0011 => self.build.compare(Compare::FLe, b, a),
            0b0100 => self.build.compare(Compare::FLt, a, b),
            0b0101 => self.build.compare(Compare::FLe, a, b),
            0b0110 => {
                let less = self.build.compare(Compare::FLt, a, b);
                let greater = self.build.compare(Compare::FLt, b, a);
                self.build.binary(BinaryOp::Or, less, greater)
            }
            0b1000 => self.build.compare(Compare::FUnordered, a, b),
            0b1110 => self.build.compare(Compare::FNe, a, b),
            _ => {
                let opposite = self.float_compare(predicate ^ 0b1111, a, b);
                self.build.not(opposite)
            }
        }
    }

    /// Rounds to the nearest integer, ties away from zero.
    pub fn round(&mut self, a: Value) -> Value {
        self.computed([a], |body, [a]| {
            let ty = body.build.ty(a);
            let below_half = if ty == Type::F32 { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
            let below_half = body.build.float(ty, below_half);
            let push = body.build.binary(BinaryOp::CopySign, below_half, a);
            let pushed = body.build.binary(BinaryOp::FAdd, a, push);
            body.build.unary(UnaryOp::FTrunc, pushed)
        })
    }

    /// `FMin` or `FMax` where -0 is less than +0, and a NaN wins or loses as asked.
    pub fn ordered_extreme(&mut self, op: BinaryOp, a: Value, b: Value, nan_wins: bool) -> Value {
        self.computed([a, b], |body, [a, b]| {
            let [x, y] = [a, b].map(|operand| body.float_bits(operand).limbs[0]);
            let merged = body.build.binary(if op == BinaryOp::FMin { BinaryOp::Or } else { BinaryOp::And }, x, y);
            let merged = body.build.cast(Cast::Bits, merged, body.build.ty(a));
            let equal = body.build.compare(Compare::FEq, a, b);
            let plain = body.build.binary(op, a, b);
            let result = body.build.select(equal, merged, plain);
            if !nan_wins {
                return result;
            }
            let unordered = body.build.compare(Compare::FUnordered, a, b);
            let nan = body.build.binary(BinaryOp::FAdd, a, b);
            body.build.select(unordered, nan, result)
        })
    }

    fn float_bits(&mut self, a: Value) -> Int {
        let width = self.build.ty(a).bits();
        Int::plain(width, self.build.cast(Cast::Bits, a, Type::int(width).unwrap_or(Type::I64)))
    }

    /// `llvm.is.fpclass`. The mask's bits are: signalling NaN, quiet NaN, then infinite, normal, subnormal and zero for
    /// negative numbers, then the same in reverse for positive ones.
    pub fn is_in_classes(&mut self, a: Value, mask: u64) -> Value {
        let Int { width, limbs } = self.float_bits(a);
        let fraction = match width {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let sign = 1u64 << (width - 1);
        let normal = 1u64 << fraction;
        let infinity = sign - normal;
        let quiet = sign - normal / 2;
        // Each class is a range of magnitudes, with the bits that ask for it when positive and when negative.
        let starts = [0, 1, normal, infinity, infinity + 1, quiet, sign];
        let asked = |bits: [u32; 6]| bits.map(|bit| mask >> bit & 1 == 1);
        let positive = asked([6, 7, 8, 9, 0, 1]);
        let negative = asked([5, 4, 3, 2, 0, 1]);
        let sides = if positive == negative {
            vec![(self.build.binary_with(BinaryOp::And, limbs[0], !sign as i64), 0, positive)]
        } else {
            vec![(limbs[0], 0, positive), (limbs[0], sign, negative)]
        };
        let mut tests = Vec::new();
        for (bits, base, classes) in sides {
            let mut first = 0;
            for run in classes.chunk_by(|a, b| a == b) {
                let start = starts[first];
                let end = starts[first + run.len()];
                first += run.len();
                if run[0] {
                    let distance = self.build.binary_with(BinaryOp::Sub, bits, (base + start) as i64);
                    tests.push(self.build.compare_with(Compare::ULt, distance, (end - start) as i64));
                }
            }
        }
        let any = tests.into_iter().reduce(|a, b| self.build.binary(BinaryOp::Or, a, b));
        any.unwrap_or_else(|| self.build.int(Type::Bool, 0))
    }

    pub fn int_to_float(&mut self, a: &Int, signed: bool, to: Type) -> Value {
        // An integer that `F32` has to round is infinite as a `half` anyway.
        let ty = if to == HALF { Type::F32 } else { to };
        let result = if a.width <= 64 {
            let usual = self.resize(a, a.width.next_power_of_two().max(8), signed);
            self.build.cast(if signed { Cast::SToFloat } else { Cast::UToFloat }, usual.limbs[0], ty)
        } else if signed {
            let size = self.int_unary(UnaryOp::Abs, a);
            let is_negative = self.int_compare_with(Compare::SLt, a, 0);
            let size = self.wide_to_float(&size, ty);
            let negated = self.build.unary(UnaryOp::FNeg, size);
            self.build.select(is_negative, negated, size)
        } else {
            self.wide_to_float(a, ty)
        };
        self.convert_float(result, to)
    }

    /// Converts the top 64 bits, with a last bit that stands for all the rest, and scales the result.
    fn wide_to_float(&mut self, a: &Int, ty: Type) -> Value {
        let zeros = self.int_unary(UnaryOp::Clz, a).limbs[0];
        let spare = self.build.int(Type::I64, i64::from(a.width) - 64);
        let excess = self.build.binary(BinaryOp::Sub, spare, zeros);
        let excess = self.build.binary_with(BinaryOp::SMax, excess, 0);
        let count = self.resize(&Int::plain(64, excess), a.width, false);
        let top = self.int_binary(BinaryOp::LShr, a, &count);
        let restored = self.int_binary(BinaryOp::Shl, &top, &count);
        let inexact = self.int_compare(Compare::Ne, &restored, a);
        let sticky = self.build.cast(Cast::ZExt, inexact, Type::I64);
        let top = self.build.binary(BinaryOp::Or, top.limbs[0], sticky);
        let rounded = self.build.cast(Cast::UToFloat, top, ty);
        let exponent = self.build.binary_with(BinaryOp::Add, excess, 1023);
        let scale = self.build.binary_with(BinaryOp::Shl, exponent, 52);
        let scale = self.build.cast(Cast::Bits, scale, Type::F64);
        let scale = self.convert_float(scale, ty);
        self.build.binary(BinaryOp::FMul, rounded, scale)
    }

    /// It saturates, at widths of up to 64 bits.
    pub fn float_to_int(&mut self, a: Value, signed: bool, width: u32) -> Int {
        let a = self.widen(a);
        let cast = if signed { Cast::FloatToS } else { Cast::FloatToU };
        if let Some(ty) = Type::int(width) {
            return Int::plain(width, self.build.cast(cast, a, ty));
        }
        if width < 64 {
            let whole = self.build.cast(cast, a, Type::I64);
            let largest = (u64::MAX >> (64 - width) >> u32::from(signed)) as i64;
            let capped = self.build.binary_with(if signed { BinaryOp::SMin } else { BinaryOp::UMin }, whole, largest);
            let clamped = self.build.binary_with(BinaryOp::SMax, capped, !largest);
            return self.truncate_limbs(smallvec![clamped], width);
        }
        let a = self.convert_float(a, Type::F64);
        let mut rest = if signed { self.build.unary(UnaryOp::FAbs, a) } else { a };
        let mut limbs = parts::Parts::new();
        for place in (0..width.div_ceil(64) as i32).rev() {
            let unit = self.build.float(Type::F64, 2f64.powi(64 * place));
            let units = self.build.binary(BinaryOp::FDiv, rest, unit);
            let units = self.build.unary(UnaryOp::FTrunc, units);
            limbs.insert(0, self.build.cast(Cast::FloatToU, units, Type::I64));
            let taken = self.build.binary(BinaryOp::FMul, units, unit);
            rest = self.build.binary(BinaryOp::FSub, rest, taken);
        }
        let size = self.truncate_limbs(limbs, width);
        let zero = self.build.float(Type::F64, 0.0);
        let negated = self.int_binary_with(BinaryOp::Mul, &size, -1);
        let is_negative = self.build.compare(Compare::FLt, a, zero);
        self.int_select(is_negative, &negated, &size)
    }
}
