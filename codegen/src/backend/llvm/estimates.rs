//! Approximate quotients and square roots, from the CPU's estimate instructions and one step of refinement.
//!
//! The step makes a result nearly as good as the exact one, and equal to it if that needs no rounding. Programs rely on
//! this: some measure the accuracy of `native_` functions in a short launch, which gets the baseline tier's exact code.
//! Zeros and infinities would make NaN of the refinement, so there the first value stands.

use clift_ir::{BinaryOp, Op, Type, UnaryOp, Value};

use super::divider::as_reciprocal_root;
use super::writer::{LlvmWriter, Operand};
use crate::target::Estimates;

/// Classes of numbers, as the instruction `vfpclass` takes them.
const NAN: u32 = 0x81;
const ZERO: u32 = 0x06;
const POSITIVE_INFINITY: u32 = 0x08;
const NEGATIVE_INFINITY: u32 = 0x10;

/// A square root and its reciprocal, which both fall short by nearly the same share of themselves.
struct RootEstimate {
    root: Operand,
    inverse: Operand,
    shortfall: Operand,
}

impl LlvmWriter<'_> {
    /// Gives nothing unless this varying value is an approximate operation that estimates make faster.
    pub fn estimate(&mut self, value: Value) -> Option<Operand> {
        let function = self.function;
        if function.ty(value) != Type::F32 || self.width < 4 || self.left_to_divider.contains(&value) {
            return None;
        }
        match *function.op(value) {
            _ if self.target.estimates == Estimates::Unusable => None,
            _ if let Some((_, square)) = as_reciprocal_root(function, value) => {
                let square = self.vector(square);
                Some(self.by_register([&square], |w, [square]| w.reciprocal_root(square)))
            }
            // Coarse estimates need so much refinement that one use of the divider is as fast.
            _ if self.target.estimates == Estimates::Coarse => None,
            Op::Binary(BinaryOp::ApproxDiv, x, y) => {
                let [x, y] = [x, y].map(|side| self.vector(side));
                Some(self.by_register([&x, &y], |w, [x, y]| w.quotient(x, y)))
            }
            Op::Unary(UnaryOp::ApproxSqrt, x) => {
                let x = self.vector(x);
                Some(self.by_register([&x], |w, [x]| w.root(x)))
            }
            _ => None,
        }
    }

    fn quotient(&mut self, x: &Operand, y: &Operand) -> Operand {
        let inverse = self.masked_instruction("rcp14", y.ty, y, &y.ty.full_mask_word());
        let first = self.binary("fmul", x, &inverse);
        let rest = self.remainder(x, &first, y);
        let refined = self.fma(&rest, &inverse, &first);
        // Adding a zero could change the sign of another.
        let stands = self.is_in_classes(&rest, NAN | ZERO | POSITIVE_INFINITY | NEGATIVE_INFINITY);
        self.select(&stands, &first, &refined)
    }

    fn root(&mut self, x: &Operand) -> Operand {
        let RootEstimate { root, shortfall, .. } = self.estimate_root(x);
        let refined = self.fma(&root, &shortfall, &root);
        let is_own_root = self.is_in_classes(x, ZERO | POSITIVE_INFINITY);
        self.select(&is_own_root, x, &refined)
    }

    fn reciprocal_root(&mut self, x: &Operand) -> Operand {
        let RootEstimate { inverse, shortfall, .. } = self.estimate_root(x);
        let mut step = shortfall.clone();
        if self.target.estimates == Estimates::Coarse {
            // The next term of the series is 3/2 times the square of the first.
            let factor = self.fma(&shortfall, &x.ty.float(1.5), &x.ty.float(1.0));
            step = self.binary("fmul", &shortfall, &factor);
        }
        let refined = self.fma(&inverse, &step, &inverse);
        let converges = self.binary("fcmp ogt", &shortfall, &x.ty.float(-1.0));
        self.select(&converges, &refined, &inverse)
    }

    fn estimate_root(&mut self, x: &Operand) -> RootEstimate {
        let inverse = match x.ty.lanes {
            _ if self.target.estimates == Estimates::Fine => {
                self.masked_instruction("rsqrt14", x.ty, x, &x.ty.full_mask_word())
            }
            Some(4) => self.intrinsic(x.ty, "x86.sse.rsqrt.ps", x),
            _ => self.intrinsic(x.ty, "x86.avx.rsqrt.ps.256", x),
        };
        let half = x.ty.float(0.5);
        let [root, half_inverse] = [x, &half].map(|factor| self.binary("fmul", factor, &inverse));
        let shortfall = self.remainder(&half, &root, &half_inverse);
        RootEstimate { root, inverse, shortfall }
    }

    fn fma(&mut self, a: &Operand, b: &Operand, c: &Operand) -> Operand {
        self.intrinsic(a.ty, "fma", format_args!("{a}, {b}, {c}"))
    }

    /// `whole - a * b`, rounded once.
    fn remainder(&mut self, whole: &Operand, a: &Operand, b: &Operand) -> Operand {
        let negated = self.inst(a.ty, format_args!("fneg {a}"));
        self.fma(&negated, b, whole)
    }

    fn is_in_classes(&mut self, x: &Operand, classes: u32) -> Operand {
        let name = format!("x86.avx512.fpclass.{}", x.ty.instruction_suffix());
        self.intrinsic(x.ty.of(Type::Bool), &name, format_args!("{x}, i32 {classes}"))
    }
}
