//! Arithmetic on scalars, and the part of it that Cranelift spells alike for vectors.

use clift_ir::{BinaryOp, Cast, Compare, Op, Query, Type, UnaryOp, Value};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::values::{Translator, scalar_type};

impl Translator<'_> {
    /// Does a pure instruction's operation on scalars.
    pub fn scalar_operation(&mut self, value: Value, operands: &[clif::Value]) -> clif::Value {
        let ty = self.function.ty(value);
        match (self.function.op(value), operands) {
            (Op::Query(Query::Lane, _), []) => self.b.ins().iconst(I64, 0),
            (&Op::Cast(cast, from), &[x]) => self.scalar_cast(cast, self.function.ty(from), ty, x),
            (Op::Select(..), &[condition, yes, no]) => self.b.ins().select(condition, yes, no),
            _ => self.common_operation(value, operands),
        }
    }

    /// The operands are all scalars, or all one register of each vector; but a shift's count is always a scalar.
    pub fn common_operation(&mut self, value: Value, operands: &[clif::Value]) -> clif::Value {
        match (self.function.op(value), operands) {
            (&Op::Unary(op, _), &[x]) => self.unary(op, x),
            (&Op::Binary(op, _, second), &[x, y]) => match (op, self.function.as_signed(second)) {
                (BinaryOp::Mul | BinaryOp::MulNsw, Some(factor)) => self.multiply(x, factor),
                (BinaryOp::Xor, Some(-1)) if self.type_of(x).is_vector() => self.b.ins().bnot(x),
                _ => self.binary(op, x, y),
            },
            (&Op::Compare(op, ..), &[x, y]) => self.compare(op, x, y),
            (Op::Fma(..), &[x, y, z]) => self.b.ins().fma(x, y, z),
            (Op::Offset(..), &[pointer, bytes]) => self.b.ins().iadd(pointer, bytes),
            (op, _) => unreachable!("{op:?} is lowered before emission"),
        }
    }

    fn unary(&mut self, op: UnaryOp, x: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            UnaryOp::Abs => ins.iabs(x),
            UnaryOp::Clz => ins.clz(x),
            UnaryOp::Ctz => ins.ctz(x),
            UnaryOp::Popcount => ins.popcnt(x),
            UnaryOp::FNeg => ins.fneg(x),
            UnaryOp::FAbs => ins.fabs(x),
            UnaryOp::Sqrt | UnaryOp::ApproxSqrt => ins.sqrt(x),
            UnaryOp::Floor => ins.floor(x),
            UnaryOp::Ceil => ins.ceil(x),
            UnaryOp::FTrunc => ins.trunc(x),
            UnaryOp::Rint => ins.nearest(x),
            UnaryOp::Exponent | UnaryOp::Mantissa => unreachable!("{op} is expanded before emission"),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, x: clif::Value, y: clif::Value) -> clif::Value {
        use BinaryOp::*;
        let ins = self.b.ins();
        match op {
            Add | AddNsw => ins.iadd(x, y),
            Sub | SubNsw => ins.isub(x, y),
            Mul | MulNsw => ins.imul(x, y),
            SMulHi => ins.smulhi(x, y),
            UMulHi => ins.umulhi(x, y),
            SDiv => ins.sdiv(x, y),
            UDiv => ins.udiv(x, y),
            SRem => ins.srem(x, y),
            URem => ins.urem(x, y),
            And => ins.band(x, y),
            Or => ins.bor(x, y),
            Xor => ins.bxor(x, y),
            Shl => ins.ishl(x, y),
            LShr => ins.ushr(x, y),
            AShr => ins.sshr(x, y),
            Rotl => ins.rotl(x, y),
            SMin => ins.smin(x, y),
            SMax => ins.smax(x, y),
            UMin => ins.umin(x, y),
            UMax => ins.umax(x, y),
            FAdd => ins.fadd(x, y),
            FSub => ins.fsub(x, y),
            FMul => ins.fmul(x, y),
            FDiv | ApproxDiv => ins.fdiv(x, y),
            FMin | FMax | CopySign | Scale => unreachable!("{op} is expanded before emission"),
        }
    }

    fn compare(&mut self, op: Compare, x: clif::Value, y: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            Compare::Eq => ins.icmp(IntCC::Equal, x, y),
            Compare::Ne => ins.icmp(IntCC::NotEqual, x, y),
            Compare::SLt => ins.icmp(IntCC::SignedLessThan, x, y),
            Compare::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Compare::ULt => ins.icmp(IntCC::UnsignedLessThan, x, y),
            Compare::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Compare::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Compare::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
            Compare::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Compare::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Compare::FUnordered => ins.fcmp(FloatCC::Unordered, x, y),
        }
    }

    fn scalar_cast(&mut self, cast: Cast, from: Type, to: Type, x: clif::Value) -> clif::Value {
        let ty = scalar_type(to);
        if cast == Cast::Bits || (cast, from, to) == (Cast::ZExt, Type::Bool, Type::I8) {
            return self.bitcast(ty, x);
        }
        let ins = self.b.ins();
        match cast {
            Cast::Trunc => ins.ireduce(ty, x),
            Cast::ZExt => ins.uextend(ty, x),
            Cast::SExt if from == Type::Bool => ins.bmask(ty, x),
            Cast::SExt => ins.sextend(ty, x),
            Cast::Float if to == Type::F64 => ins.fpromote(ty, x),
            Cast::Float => ins.fdemote(ty, x),
            Cast::SToFloat => ins.fcvt_from_sint(ty, x),
            Cast::UToFloat => ins.fcvt_from_uint(ty, x),
            Cast::FloatToS => ins.fcvt_to_sint_sat(ty, x),
            Cast::FloatToU => ins.fcvt_to_uint_sat(ty, x),
            Cast::Bits | Cast::FromHalf | Cast::ToHalf => unreachable!("{cast} is expanded before emission"),
        }
    }
}
