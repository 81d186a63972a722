//! Pure operations, which LLVM spells alike for scalars and vectors.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Cast, Compare, Op, Query, Type, UnaryOp, Value};

use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::analysis::access::is_zero_in_first_lane;
use crate::analysis::shapes::Shape;

/// Large constants in sums come from hashes and generators, whose rounds are one long chain of dependent operations.
fn is_round_constant(number: i64) -> bool {
    /// An estimate of the largest constant that is an offset or a count.
    const LARGEST_PLAIN: u64 = 1 << 20;
    number.unsigned_abs() > LARGEST_PLAIN
}

impl LlvmWriter<'_> {
    pub fn arithmetic(&mut self, value: Value) -> Operand {
        let function = self.function;
        let varies = self.shapes.of(value) == Shape::Varying;
        let get = |w: &mut Self, operand| if varies { w.vector(operand) } else { w.scalar(operand) };
        let get_truth = |w: &mut Self, operand| if varies { w.predicate(operand) } else { w.scalar(operand) };
        match *function.op(value) {
            _ if varies && let Some(result) = self.estimate(value) => result,
            _ if let Some(lanes) = self.exponent_operation(value) => {
                if varies {
                    lanes
                } else {
                    self.extract(&lanes, 0)
                }
            }
            Op::Query(Query::Lane, _) => LlvmType::scalar(Type::I64).constant(0),
            Op::Unary(op, x) => {
                let x = get(self, x);
                self.unary(op, &x)
            }
            Op::Binary(Add, x, y) if varies && function.as_signed(y).is_some_and(is_round_constant) => {
                let x = self.vector(x);
                let y = self.hidden_constant(y);
                self.binary("add", &x, &y)
            }
            Op::Binary(op, x, y) => {
                let [x, y] = [x, y].map(|side| get(self, side));
                self.integer_or_float(op, function.ty(value).bits(), &x, &y)
            }
            Op::Compare(op, x, y) => {
                let [x, y] = [x, y].map(|side| get(self, side));
                let truth = self.binary(comparison(op), &x, &y);
                if varies { self.hold(&truth) } else { truth }
            }
            Op::Cast(cast, x) => {
                let operand = if function.ty(x) == Type::Bool { get_truth(self, x) } else { get(self, x) };
                self.convert(cast, &operand, function.ty(x), function.ty(value))
            }
            Op::Select(condition, yes, no) => {
                let condition =
                    if self.shapes.is_uniform(condition) { self.scalar(condition) } else { get_truth(self, condition) };
                let [yes, no] = [yes, no].map(|side| get(self, side));
                self.select(&condition, &yes, &no)
            }
            Op::Fma(x, y, z) => {
                let [x, y, z] = [x, y, z].map(|side| get(self, side));
                self.intrinsic(x.ty, "fma", format_args!("{x}, {y}, {z}"))
            }
            Op::Offset(pointer, bytes) if !varies && is_zero_in_first_lane(function, bytes) => self.scalar(pointer),
            Op::Offset(pointer, bytes) => {
                let pointer = if self.shapes.is_uniform(pointer) { self.scalar(pointer) } else { get(self, pointer) };
                let bytes = get(self, bytes);
                self.offset(&pointer, &bytes)
            }
            ref op => unreachable!("{op:?} is lowered before emission"),
        }
    }

    fn unary(&mut self, op: UnaryOp, x: &Operand) -> Operand {
        const DEFINED: &str = ", i1 false";
        let (name, more) = match op {
            UnaryOp::FNeg => return self.inst(x.ty, format_args!("fneg {x}")),
            UnaryOp::Abs => ("abs", DEFINED),
            UnaryOp::Clz => ("ctlz", DEFINED),
            UnaryOp::Ctz => ("cttz", DEFINED),
            UnaryOp::Popcount => ("ctpop", ""),
            UnaryOp::ApproxSqrt => ("sqrt", ""),
            UnaryOp::Exponent | UnaryOp::Mantissa => unreachable!("{op} is done by registers"),
            UnaryOp::FTrunc => ("trunc", ""),
            UnaryOp::Rint => ("roundeven", ""),
            UnaryOp::FAbs | UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil => (op.word(), ""),
        };
        self.intrinsic(x.ty, name, format_args!("{x}{more}"))
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn integer_or_float(&mut self, op: BinaryOp, bits: u32, x: &Operand, y: &Operand) -> Operand {
        match op {
            AddNsw | SubNsw | MulNsw => self.binary(op.word().trim_end_matches(".nsw"), x, y),
            Shl | LShr | AShr => {
                let count = self.binary_with("and", y, (bits - 1).into());
                self.binary(op.word(), x, &count)
            }
            Rotl => self.intrinsic(x.ty, "fshl", format_args!("{x}, {x}, {y}")),
            SMin | SMax | UMin | UMax => self.intrinsic(x.ty, op.word(), format_args!("{x}, {y}")),
            SMulHi | UMulHi => {
                let double = LlvmType { element: if bits == 64 { "i128" } else { "i64" }, ..x.ty };
                let [a, b] = [x, y].map(|side| self.cast(if op == SMulHi { "sext" } else { "zext" }, side, double));
                let product = self.binary("mul", &a, &b);
                let high = self.binary_with("lshr", &product, bits.into());
                self.cast("trunc", &high, x.ty)
            }
            Add | Sub | Mul | SDiv | UDiv | SRem | URem | And | Or | Xor | FAdd | FSub | FMul | FDiv => {
                self.binary(op.word(), x, y)
            }
            ApproxDiv => self.binary("fdiv", x, y),
            Scale => unreachable!("{op} is done by registers"),
            FMin | FMax | CopySign => unreachable!("{op} is expanded by a pass"),
        }
    }

    fn convert(&mut self, cast: Cast, x: &Operand, from: Type, to: Type) -> Operand {
        let word = match (cast, from, to) {
            (Cast::Bits, Type::Ptr, _) | (Cast::Bits, _, Type::Ptr) => {
                let number = self.cast(if from == Type::Ptr { "ptrtoint" } else { "bitcast" }, x, x.ty.of(Type::I64));
                return self.cast(if to == Type::Ptr { "inttoptr" } else { "bitcast" }, &number, x.ty.of(to));
            }
            (Cast::FloatToS | Cast::FloatToU, ..) => return self.saturate(x, to, cast == Cast::FloatToS),
            (Cast::FromHalf | Cast::ToHalf, ..) => {
                let [first, second] =
                    if cast == Cast::FromHalf { ["bitcast", "fpext"] } else { ["fptrunc", "bitcast"] };
                let half = self.cast(first, x, LlvmType { element: "half", ..x.ty });
                return self.cast(second, &half, x.ty.of(to));
            }
            (Cast::Bits, ..) => "bitcast",
            (Cast::Float, Type::F32, _) => "fpext",
            (Cast::Float, ..) => "fptrunc",
            (Cast::SToFloat, ..) => "sitofp",
            (Cast::UToFloat, ..) => "uitofp",
            (Cast::Trunc | Cast::ZExt | Cast::SExt, ..) => cast.word(),
        };
        self.cast(word, x, x.ty.of(to))
    }

    /// LLVM's own saturating conversions go lane by lane.
    fn saturate(&mut self, x: &Operand, to: Type, signed: bool) -> Operand {
        let ty = x.ty.of(to);
        let limit = (1u128 << (to.bits() - u32::from(signed))) as f64;
        let most = to.signed(to.truncate(u64::MAX) >> u32::from(signed));
        let mut result = self.cast(if signed { "fptosi" } else { "fptoui" }, x, ty);
        let mut cases = vec![("fcmp oge", limit, most), (if signed { "fcmp uno" } else { "fcmp ule" }, 0.0, 0)];
        cases.extend(signed.then_some(("fcmp olt", -limit, !most)));
        for (test, bound, instead) in cases {
            let applies = self.binary(test, x, &x.ty.float(bound));
            result = self.select(&applies, &ty.constant(instead), &result);
        }
        result
    }
}

fn comparison(op: Compare) -> &'static str {
    match op {
        Compare::Eq => "icmp eq",
        Compare::Ne => "icmp ne",
        Compare::SLt => "icmp slt",
        Compare::SLe => "icmp sle",
        Compare::ULt => "icmp ult",
        Compare::ULe => "icmp ule",
        Compare::FEq => "fcmp oeq",
        Compare::FNe => "fcmp une",
        Compare::FLt => "fcmp olt",
        Compare::FLe => "fcmp ole",
        Compare::FUnordered => "fcmp uno",
    }
}
