//! The instructions that act on each lane by itself.

use clift_ir::{BinaryOp, Cast, Compare, Type, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};

use super::body::Body;
use super::integer::Int;
use super::parts::{self, Parts};
use crate::error::Result;
use crate::llvm::{self, IntPredicate::*, Opcode, Opcode::*, ValueKind};
use crate::refusal::unsupported_value;

impl Body<'_> {
    /// Joins what `op` makes of each lane of the operands. A scalar operand serves every lane. Lanes of any type come
    /// as `Int`, and those that are not integers have one limb.
    pub fn each_lane(
        &mut self,
        operands: impl Iterator<Item = llvm::Value>,
        mut op: impl FnMut(&mut Self, &[Int]) -> Result<Parts>,
    ) -> Result<Parts> {
        let operands = operands.map(|operand| self.int(operand)).collect::<Result<SmallVec<[Int; 3]>>>()?;
        let step = |operand: &Int| operand.width.div_ceil(64) as usize;
        let mut result = Parts::new();
        for lane in 0..operands.iter().map(|operand| operand.limbs.len() / step(operand)).max().unwrap_or(1) {
            let pick = |operand: &Int| {
                let limbs = operand.limbs.chunks(step(operand)).nth(lane).unwrap_or(&operand.limbs);
                Int { width: operand.width, limbs: limbs.into() }
            };
            result.extend(op(self, &operands.iter().map(pick).collect::<SmallVec<[Int; 3]>>())?);
        }
        Ok(result)
    }

    pub fn arithmetic(&mut self, inst: llvm::Value, opcode: Opcode) -> Result<Parts> {
        if let Some(op) = integer_op(inst, opcode) {
            let operands = [inst.operand(0), essential_operand(op, inst.operand(1))];
            let is_scaling = opcode == LLVMShl && inst.has_nsw();
            return self.each_lane(operands.into_iter(), |body, lanes| {
                let a = &lanes[0];
                let b = &lanes[1];
                Ok(match body.build.function.as_constant(b.limbs[0]) {
                    Some(count) if is_scaling && count + 1 < a.width.min(64).into() => {
                        body.int_binary_with(BinaryOp::MulNsw, a, 1 << count).limbs
                    }
                    _ => body.int_binary(op, a, b).limbs,
                })
            });
        }
        let width = parts::lane_width(inst.ty());
        let ty = parts::types(inst.ty().lanes().0)?.first().copied().ok_or_else(|| unsupported_value(inst))?;
        self.each_lane(inst.operands(), |body, lanes| {
            let a = &lanes[0];
            let b = &lanes[lanes.len() - 1];
            let x = a.limbs[0];
            let y = b.limbs[0];
            let value = match opcode {
                LLVMTrunc | LLVMSExt => return Ok(body.resize(a, width, true).limbs),
                LLVMZExt => return Ok(body.resize(a, width, inst.is_non_negative()).limbs),
                LLVMFPToSI | LLVMFPToUI => return Ok(body.float_to_int(x, opcode == LLVMFPToSI, width).limbs),
                LLVMPtrToInt | LLVMPtrToAddr => {
                    let address = Int::plain(64, body.build.cast(Cast::Bits, x, Type::I64));
                    return Ok(body.resize(&address, width, false).limbs);
                }
                LLVMIntToPtr => {
                    let address = body.resize(a, 64, false);
                    body.build.cast(Cast::Bits, address.limbs[0], Type::Ptr)
                }
                // The signed conversion is the cheaper one.
                LLVMSIToFP | LLVMUIToFP => body.int_to_float(a, opcode == LLVMSIToFP || inst.is_non_negative(), ty),
                LLVMFPTrunc | LLVMFPExt => body.convert_float(x, ty),
                LLVMFNeg => body.float_unary(UnaryOp::FNeg, x),
                LLVMFAdd => body.float_binary(BinaryOp::FAdd, x, y),
                LLVMFSub => body.float_binary(BinaryOp::FSub, x, y),
                LLVMFMul => body.float_binary(BinaryOp::FMul, x, y),
                LLVMFDiv if inst.may_be_estimated() => body.float_binary(BinaryOp::ApproxDiv, x, y),
                LLVMFDiv => body.float_binary(BinaryOp::FDiv, x, y),
                LLVMFCmp => body.float_compare(inst.float_predicate(), x, y),
                LLVMICmp => body.compare(inst.int_predicate(), a, b),
                _ => return Err(unsupported_value(inst)),
            };
            Ok(smallvec![value])
        })
    }

    fn compare(&mut self, predicate: llvm::IntPredicate, a: &Int, b: &Int) -> Value {
        let (op, a, b) = match predicate {
            LLVMIntEQ => (Compare::Eq, a, b),
            LLVMIntNE => (Compare::Ne, a, b),
            LLVMIntULT => (Compare::ULt, a, b),
            LLVMIntULE => (Compare::ULe, a, b),
            LLVMIntSLT => (Compare::SLt, a, b),
            LLVMIntSLE => (Compare::SLe, a, b),
            LLVMIntUGT => (Compare::ULt, b, a),
            LLVMIntUGE => (Compare::ULe, b, a),
            LLVMIntSGT => (Compare::SLt, b, a),
            LLVMIntSGE => (Compare::SLe, b, a),
        };
        self.int_compare(op, a, b)
    }
}

fn integer_op(inst: llvm::Value, opcode: Opcode) -> Option<BinaryOp> {
    let has_flags = inst.kind() == ValueKind::LLVMInstructionValueKind;
    let choose = |wrapping, nsw| if has_flags && inst.has_nsw() { nsw } else { wrapping };
    Some(match opcode {
        LLVMAdd => choose(BinaryOp::Add, BinaryOp::AddNsw),
        LLVMSub => choose(BinaryOp::Sub, BinaryOp::SubNsw),
        LLVMMul => choose(BinaryOp::Mul, BinaryOp::MulNsw),
        LLVMOr if inst.is_disjoint() && parts::lane_width(inst.ty()) >= 32 => BinaryOp::AddNsw,
        LLVMOr => BinaryOp::Or,
        LLVMAnd => BinaryOp::And,
        LLVMXor => BinaryOp::Xor,
        LLVMShl => BinaryOp::Shl,
        LLVMLShr => BinaryOp::LShr,
        LLVMAShr => BinaryOp::AShr,
        LLVMSDiv => BinaryOp::SDiv,
        LLVMUDiv => BinaryOp::UDiv,
        LLVMSRem => BinaryOp::SRem,
        LLVMURem => BinaryOp::URem,
        _ => return None,
    })
}

/// A divisor without its guard, or a shift count without its mask: the kernel IR's operations have both built in.
fn essential_operand(op: BinaryOp, operand: llvm::Value) -> llvm::Value {
    use BinaryOp::*;
    let width = parts::lane_width(operand.ty());
    let (is_wrapper, number) = match op {
        SDiv | UDiv | SRem | URem => {
            (operand.callee().is_some_and(|callee| callee.name().starts_with("llvm.umax.")), 1)
        }
        Shl | LShr | AShr => (operand.is(LLVMAnd), width - 1),
        _ => return operand,
    };
    let is_idle = is_wrapper && Type::int(width).is_some() && operand.operand(1) == operand.ty().int(number.into());
    if is_idle { operand.operand(0) } else { operand }
}
