//! LLVM's intrinsic functions.

use clift_ir::{Access, BinaryOp, Compare, Space, Type, UnaryOp};
use smallvec::smallvec;

use super::bits;
use super::body::Body;
use super::integer::Int;
use super::parts::{self, Parts};
use crate::error::Result;
use crate::llvm;
use crate::refusal::unsupported_value;

/// Hints, whose results matter to nothing that is translated.
const HINTS: &[&str] = &[
    "assume",
    "dbg.",
    "donothing",
    "experimental.noalias",
    "invariant.",
    "is.constant",
    "lifetime.",
    "prefetch",
    "sideeffect",
    "stackrestore",
    "stacksave",
    "var.annotation",
];

/// Hints that give their first argument.
const IDENTITIES: &[&str] = &["annotation", "arithmetic.fence", "canonicalize", "expect", "launder.", "ptr.annotation"];

fn binary_op(name: &str) -> Option<BinaryOp> {
    match name {
        "minnum" => Some(BinaryOp::FMin),
        "maxnum" => Some(BinaryOp::FMax),
        _ => BinaryOp::from_word(name),
    }
}

impl Body<'_> {
    pub fn intrinsic(&mut self, call: llvm::Value, name: &str) -> Result<Parts> {
        match name {
            "memcpy" | "memcpy.inline" | "memmove" => self.copy_memory(call, name == "memmove").map(|()| Parts::new()),
            "memset" | "memset.inline" => self.set_memory(call).map(|()| Parts::new()),
            "trap" | "debugtrap" => {
                // The fault fails the command, and is reported at this line.
                let null = self.build.int(Type::Ptr, 0);
                let byte = self.build.int(Type::I8, 0);
                self.build.store(vec![byte], null, Access { space: Space::Global, volatile: true });
                Ok(Parts::new())
            }
            "objectsize" => {
                let unknown = if call.operand(1).is_blank() { -1 } else { 0 };
                Ok(self.int_constant(parts::lane_width(call.ty()), unknown).limbs)
            }
            _ if HINTS.iter().any(|hint| name.starts_with(hint)) => Ok(self.zeros(&parts::types(call.ty())?)),
            _ if IDENTITIES.iter().any(|hint| name.starts_with(hint)) => self.parts(call.operand(0)),
            "vector.reduce.fminimum" | "vector.reduce.fmaximum" => {
                let op = if name.ends_with("minimum") { BinaryOp::FMin } else { BinaryOp::FMax };
                let lanes = self.parts(call.operand(0))?.into_iter();
                Ok(lanes.reduce(|a, b| self.ordered_extreme(op, a, b, true)).into_iter().collect())
            }
            _ if let Some(op) = name.strip_prefix("vector.reduce.").and_then(binary_op) => self.reduce(call, op),
            _ if let Some(op) = name.strip_suffix(".with.overflow") => {
                // The results of all lanes come first, and then their flags.
                let mut flags = Parts::new();
                let mut results = self.each_lane(call.arguments(), |body, lanes| {
                    let (result, overflowed) = body.checked(op, &lanes[0], &lanes[1]);
                    flags.push(overflowed);
                    Ok(result.limbs)
                })?;
                results.extend(flags);
                Ok(results)
            }
            _ => self.each_lane(call.arguments(), |body, lanes| {
                if lanes.is_empty() {
                    return Err(unsupported_value(call));
                }
                let result = body.float_intrinsic(call, name, lanes).map(|value| smallvec![value]);
                let result = result.or_else(|| body.int_intrinsic(call, name, lanes).map(|int| int.limbs));
                result.ok_or_else(|| unsupported_value(call))
            }),
        }
    }

    fn reduce(&mut self, call: llvm::Value, op: BinaryOp) -> Result<Parts> {
        let width = parts::lane_width(call.ty());
        let is_float = !matches!(call.ty().shape(), llvm::Shape::Int(_));
        let mut lanes = Vec::new();
        for argument in call.arguments() {
            lanes.extend(
                self.parts(argument)?
                    .chunks(parts::parts_in_lane(call.ty()))
                    .map(|limbs| Int { width, limbs: limbs.into() }),
            );
        }
        let combine = |a: Int, b: Int| match is_float {
            true => Int::plain(width, self.float_binary(op, a.limbs[0], b.limbs[0])),
            false => self.int_binary(op, &a, &b),
        };
        Ok(lanes.into_iter().reduce(combine).ok_or_else(|| unsupported_value(call))?.limbs)
    }

    fn float_intrinsic(&mut self, call: llvm::Value, name: &str, lanes: &[Int]) -> Option<clift_ir::Value> {
        let operand = |index: usize| lanes[index].limbs[0];
        let a = operand(0);
        Some(match name {
            "sqrt" if call.may_be_estimated() => self.float_unary(UnaryOp::ApproxSqrt, a),
            "fabs" | "sqrt" | "floor" | "ceil" => self.float_unary(UnaryOp::from_word(name)?, a),
            "trunc" => self.float_unary(UnaryOp::FTrunc, a),
            "rint" | "nearbyint" | "roundeven" => self.float_unary(UnaryOp::Rint, a),
            "round" => self.round(a),
            "copysign" | "minnum" | "maxnum" => self.float_binary(binary_op(name)?, a, operand(1)),
            "minimum" | "minimumnum" => self.ordered_extreme(BinaryOp::FMin, a, operand(1), name == "minimum"),
            "maximum" | "maximumnum" => self.ordered_extreme(BinaryOp::FMax, a, operand(1), name == "maximum"),
            "fma" | "fmuladd" => self.multiply_add([a, operand(1), operand(2)], name == "fma"),
            "is.fpclass" => self.is_in_classes(a, self.build.function.as_constant(operand(1))?),
            _ => return None,
        })
    }

    fn int_intrinsic(&mut self, call: llvm::Value, name: &str, lanes: &[Int]) -> Option<Int> {
        let a = &lanes[0];
        let width = parts::lane_width(call.ty());
        Some(match name {
            "abs" => self.int_unary(UnaryOp::Abs, a),
            "ctlz" => self.int_unary(UnaryOp::Clz, a),
            "cttz" => self.int_unary(UnaryOp::Ctz, a),
            "ctpop" => self.int_unary(UnaryOp::Popcount, a),
            "smin" | "smax" | "umin" | "umax" => self.int_binary(binary_op(name)?, a, &lanes[1]),
            "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" => self.saturating(&name[..4], a, &lanes[1]),
            "fshl" | "fshr" => self.funnel_shift(a, &lanes[1], &lanes[2], name == "fshl"),
            "fptosi.sat" | "fptoui.sat" => self.float_to_int(a.limbs[0], name == "fptosi.sat", width),
            "bswap" | "bitreverse" => {
                let piece = if name == "bswap" { Type::I8 } else { Type::Bool };
                match Type::int(width) {
                    Some(_) => Int::plain(width, self.reverse_in_place(a.limbs[0], piece)),
                    None => {
                        Int { width, limbs: self.reverse(&a.limbs, &bits::fields(call.ty().lanes().0).ok()?, piece) }
                    }
                }
            }
            "scmp" | "ucmp" => {
                let less = if name == "scmp" { Compare::SLt } else { Compare::ULt };
                let [above, below] = [(&lanes[1], a), (a, &lanes[1])].map(|(a, b)| {
                    let holds = Int::plain(1, self.int_compare(less, a, b));
                    self.resize(&holds, width, false)
                });
                self.int_binary(BinaryOp::Sub, &above, &below)
            }
            "ptrmask" => {
                let address = self.build.cast(clift_ir::Cast::Bits, a.limbs[0], Type::I64);
                let masked = self.build.binary(BinaryOp::And, address, lanes[1].limbs[0]);
                let step = self.build.binary(BinaryOp::Sub, masked, address);
                Int::plain(64, self.build.offset(a.limbs[0], step))
            }
            _ => return None,
        })
    }

    /// The wrapped result of `sadd`, `umul` and their kin, and whether it overflowed.
    fn checked(&mut self, name: &str, a: &Int, b: &Int) -> (Int, clift_ir::Value) {
        let signed = name.starts_with('s');
        let op = BinaryOp::from_word(&name[1..]).unwrap_or(BinaryOp::Mul);
        let result = self.int_binary(op, a, b);
        let overflowed = match (op, signed) {
            (BinaryOp::Add, false) => self.int_compare(Compare::ULt, &result, a),
            (BinaryOp::Sub, false) => self.int_compare(Compare::ULt, a, b),
            (BinaryOp::Add | BinaryOp::Sub, true) => {
                let is_negative = self.int_compare_with(Compare::SLt, b, 0);
                let (low, high) = if op == BinaryOp::Add { (&result, a) } else { (a, &result) };
                let moved_as_if_negative = self.int_compare(Compare::SLt, low, high);
                self.build.binary(BinaryOp::Xor, is_negative, moved_as_if_negative)
            }
            _ => {
                let [a, b, kept] = [a, b, &result].map(|value| self.resize(value, 2 * a.width, signed));
                let exact = self.int_binary(op, &a, &b);
                self.int_compare(Compare::Ne, &exact, &kept)
            }
        };
        (result, overflowed)
    }

    fn saturating(&mut self, name: &str, a: &Int, b: &Int) -> Int {
        match name {
            "uadd" => {
                let room = self.int_binary_with(BinaryOp::Xor, a, -1);
                let step = self.int_binary(BinaryOp::UMin, b, &room);
                self.int_binary(BinaryOp::Add, a, &step)
            }
            "usub" => {
                let step = self.int_binary(BinaryOp::UMin, a, b);
                self.int_binary(BinaryOp::Sub, a, &step)
            }
            _ => {
                // It can only overflow toward the side where `a` lies.
                let (result, overflowed) = self.checked(name, a, b);
                let ones = self.int_constant(a.width, -1);
                let largest = self.int_binary_with(BinaryOp::LShr, &ones, 1);
                let sign = self.int_binary_with(BinaryOp::AShr, a, i64::from(a.width) - 1);
                let limit = self.int_binary(BinaryOp::Xor, &sign, &largest);
                self.int_select(overflowed, &limit, &result)
            }
        }
    }

    fn funnel_shift(&mut self, high: &Int, low: &Int, count: &Int, left: bool) -> Int {
        let width = i64::from(high.width);
        if high.limbs == low.limbs && Type::int(high.width).is_some() {
            let count = if left { count.clone() } else { self.int_binary_with(BinaryOp::Mul, count, -1) };
            return self.int_binary(BinaryOp::Rotl, high, &count);
        }
        if let Some(count) = self.build.function.as_constant(count.limbs[0]) {
            let count = (count % width as u64) as i64;
            if count == 0 {
                return if left { high } else { low }.clone();
            }
            let up = if left { count } else { width - count };
            let high = self.int_binary_with(BinaryOp::Shl, high, up);
            let low = self.int_binary_with(BinaryOp::LShr, low, width - up);
            return self.int_binary(BinaryOp::Or, &high, &low);
        }
        let narrow = self.resize(count, count.width.min(64), false);
        let narrow = self.int_binary_with(BinaryOp::URem, &narrow, width);
        let count = self.resize(&narrow, count.width, false);
        // The other side moves in two steps, so that neither is by the whole width.
        let last = self.int_constant(count.width, width - 1);
        let rest = self.int_binary(BinaryOp::Sub, &last, &count);
        let near = (high, BinaryOp::Shl);
        let far = (low, BinaryOp::LShr);
        let ((near, near_op), (far, far_op)) = if left { (near, far) } else { (far, near) };
        let near = self.int_binary(near_op, near, &count);
        let far = self.int_binary_with(far_op, far, 1);
        let far = self.int_binary(far_op, &far, &rest);
        self.int_binary(BinaryOp::Or, &near, &far)
    }
}
