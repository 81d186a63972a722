//! Spells the operations on a float's exponent with integer operations, where no vector instructions do them.
//!
//! Needs: nothing. Leaves: no `Scale`, `Exponent` or `Mantissa`. Cost: one walk.

use std::{f32, f64};

use clift_ir::BinaryOp::*;
use clift_ir::{Builder, Cast, Compare, Function, Op, Type, UnaryOp, Value};

use crate::ssa::edit::rewrite;

pub fn expand_exponents(function: &mut Function) {
    rewrite(function, |b, value| match *b.function.op(value) {
        Op::Binary(Scale, x, power) => Some(Format::of(b.ty(x)).scale(b, x, power)),
        Op::Unary(UnaryOp::Exponent, x) => Some(Format::of(b.ty(x)).exponent(b, x)),
        Op::Unary(UnaryOp::Mantissa, x) => Some(Format::of(b.ty(x)).mantissa(b, x)),
        _ => None,
    });
}

struct Format {
    float: Type,
    word: Type,
    mantissa_bits: i64,
    bias: i64,
    greatest: f64,
    /// The bits of the least `Mantissa`.
    least_mantissa: i64,
}

impl Format {
    fn of(float: Type) -> Self {
        let (word, mantissa_bits, bias, greatest, least_mantissa) = match float {
            Type::F32 => (Type::I32, 23, 127, f32::MAX.into(), f32::consts::FRAC_1_SQRT_2.to_bits().into()),
            _ => (Type::I64, 52, 1023, f64::MAX, f64::consts::FRAC_1_SQRT_2.to_bits() as i64),
        };
        Self { float, word, mantissa_bits, bias, greatest, least_mantissa }
    }

    /// A float whose low bits are this small number. Adding an integer to it adds to those bits.
    fn holding(&self, b: &mut Builder, number: i64) -> Value {
        b.float(self.float, ((3 << (self.mantissa_bits - 1)) + number) as f64)
    }

    /// The power may lie outside the range of exponents, so it is applied in two halves. The first product is exact.
    fn scale(&self, b: &mut Builder, x: Value, power: Value) -> Value {
        let biases = self.holding(b, 2 * self.bias);
        let sum = b.binary(FAdd, power, biases);
        let both = b.cast(Cast::Bits, sum, self.word);
        let first = b.binary_with(LShr, both, 1);
        let second = b.binary(Sub, both, first);
        [first, second].into_iter().fold(x, |product, field| {
            let bits = b.binary_with(Shl, field, self.mantissa_bits);
            let factor = b.cast(Cast::Bits, bits, self.float);
            b.binary(FMul, product, factor)
        })
    }

    /// Gives bits whose exponent field steps up at the square root of two, and whether a denormal was made normal for that.
    fn moved_bits(&self, b: &mut Builder, x: Value) -> (Value, Value) {
        let least_normal = b.int(self.float, 1 << self.mantissa_bits);
        let is_tiny = b.compare(Compare::FLt, x, least_normal);
        let boost = b.float(self.float, (1i64 << self.mantissa_bits) as f64);
        let boosted = b.binary(FMul, x, boost);
        let normal = b.select(is_tiny, boosted, x);
        let bits = b.cast(Cast::Bits, normal, self.word);
        (b.binary_with(Add, bits, (self.bias << self.mantissa_bits) - self.least_mantissa), is_tiny)
    }

    fn mantissa(&self, b: &mut Builder, x: Value) -> Value {
        let (moved, _) = self.moved_bits(b, x);
        let fraction = b.binary_with(And, moved, (1 << self.mantissa_bits) - 1);
        let bits = b.binary_with(Add, fraction, self.least_mantissa);
        b.cast(Cast::Bits, bits, self.float)
    }

    /// Special operands get an infinity or NaN for their bias.
    fn exponent(&self, b: &mut Builder, x: Value) -> Value {
        let (moved, is_tiny) = self.moved_bits(b, x);
        let [holder, plain_bias, boosted_bias] =
            [0, self.bias, self.bias + self.mantissa_bits].map(|number| self.holding(b, number));
        let holder = b.cast(Cast::Bits, holder, self.word);
        let field = b.binary_with(LShr, moved, self.mantissa_bits);
        let field = b.binary(Or, field, holder);
        let biased = b.cast(Cast::Bits, field, self.float);

        let [zero, greatest, infinity, minus_infinity, nan] =
            [0.0, self.greatest, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|number| b.float(self.float, number));
        let tests = [(Compare::FLt, zero, x), (Compare::FEq, x, zero), (Compare::FLt, greatest, x)];
        let [is_positive, is_zero, is_infinite] = tests.map(|(op, left, right)| b.compare(op, left, right));
        let ordinary = b.select(is_tiny, boosted_bias, plain_bias);
        let special = b.select(is_zero, infinity, nan);
        let bias = b.select(is_positive, ordinary, special);
        let bias = b.select(is_infinite, minus_infinity, bias);
        b.binary(FSub, biased, bias)
    }
}
