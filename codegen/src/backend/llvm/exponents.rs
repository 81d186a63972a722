//! The operations on a float's exponent, in AVX-512's instructions. For other targets a pass expands them.

use std::{f32, f64};

use clift_ir::{BinaryOp, Op, UnaryOp, Value};

use super::writer::{LlvmWriter, Operand};

/// What `vgetmant` is told: give a number from 1 to 2, and NaN for a negative one.
const POSITIVE_MANTISSA: &str = "i32 12";

impl LlvmWriter<'_> {
    /// Gives a vector even of a uniform value, or nothing for any other operation.
    pub fn exponent_operation(&mut self, value: Value) -> Option<Operand> {
        match *self.function.op(value) {
            Op::Binary(BinaryOp::Scale, x, power) => {
                let [x, power] = [x, power].map(|side| self.vector(side));
                Some(self.by_register([&x, &power], |w, [x, power]| w.scale(x, power)))
            }
            Op::Unary(op @ (UnaryOp::Exponent | UnaryOp::Mantissa), x) => {
                let x = self.vector(x);
                Some(self.by_register([&x], |w, [x]| w.split(op, x)))
            }
            _ => None,
        }
    }

    /// The instruction takes hundreds of cycles if a lane underflows, so a mask clears the lanes that are sure to be zero.
    fn scale(&mut self, x: &Operand, power: &Operand) -> Operand {
        let vanishing = if x.ty.element == "double" { "-1077.0" } else { "-152.0" };
        let remains = self.binary("fcmp ugt", power, &x.ty.constant(vanishing));
        let mask = self.mask_word(&remains);
        self.masked_instruction("mask.scalef", x.ty, format_args!("{x}, {power}"), &mask)
    }

    fn split(&mut self, part: UnaryOp, x: &Operand) -> Operand {
        let all = x.ty.full_mask_word();
        let mantissa = self.masked_instruction("mask.getmant", x.ty, format_args!("{x}, {POSITIVE_MANTISSA}"), &all);
        let root_of_two = if x.ty.element == "double" { f64::consts::SQRT_2 } else { f32::consts::SQRT_2.into() };
        let is_large = self.binary("fcmp uge", &mantissa, &x.ty.float(root_of_two));
        if part == UnaryOp::Mantissa {
            let half = self.binary("fmul", &mantissa, &x.ty.float(0.5));
            return self.select(&is_large, &half, &mantissa);
        }
        // The instruction ignores the sign, so the step up is one that passes on the mantissa's NaN.
        let exponent = self.masked_instruction("mask.getexp", x.ty, x, &all);
        let is_less = self.binary("fcmp olt", &x.ty.float(1.0), &mantissa);
        let step = self.select(&is_less, &x.ty.float(1.0), &mantissa);
        let next = self.binary("fadd", &exponent, &step);
        self.select(&is_large, &next, &exponent)
    }
}
