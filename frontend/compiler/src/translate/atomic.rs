//! Atomic read-modify-write operations, and fences.
//!
//! The kernel IR has them for integers of 32 and 64 bits. All others are loops around a compare-exchange of the word
//! that holds the value.

use clift_ir::{Access, AtomicOp, BinaryOp, Cast, Compare, Op, Space, Type, Value};
use smallvec::smallvec;

use super::body::Body;
use super::parts::Parts;
use crate::error::Result;
use crate::llvm::{self, RmwOp::*};
use crate::refusal::unsupported_value;

/// One thread runs a whole work-group, so a fence of these scopes needs no instruction.
const NARROW_SCOPES: [&str; 3] = ["singlethread", "subgroup", "workgroup"];

fn integer_like(ty: Type) -> Type {
    Type::int(ty.bits()).unwrap_or(ty)
}

impl Body<'_> {
    pub fn fence(&mut self, inst: llvm::Value) {
        if !NARROW_SCOPES.iter().any(|scope| inst.has_scope(scope)) {
            self.build.push(Op::Fence, Type::Void);
        }
    }

    fn atomic_operands<const N: usize>(&mut self, inst: llvm::Value) -> Result<(Value, Space, [Value; N])> {
        let mut values = Parts::new();
        for operand in inst.operands().skip(1) {
            values.extend(self.parts(operand)?);
        }
        let values = values[..].try_into().map_err(|_| unsupported_value(inst))?;
        Ok((self.scalar(inst.operand(0))?, self.space(inst.operand(0)), values))
    }

    pub fn read_modify_write(&mut self, inst: llvm::Value) -> Result<Parts> {
        let (pointer, space, [operand]) = self.atomic_operands(inst)?;
        let ty = self.build.ty(operand);
        if inst.rmw_op() == LLVMAtomicRMWBinOpNand {
            let old = self.update(pointer, space, ty, |body, old| {
                let both = body.build.binary(BinaryOp::And, old, operand);
                body.build.binary_with(BinaryOp::Xor, both, -1)
            });
            return Ok(smallvec![old]);
        }
        let (direct, computed) = match inst.rmw_op() {
            LLVMAtomicRMWBinOpXchg => (Some(AtomicOp::Exchange), None),
            LLVMAtomicRMWBinOpAdd => (Some(AtomicOp::Add), Some(BinaryOp::Add)),
            LLVMAtomicRMWBinOpSub => (Some(AtomicOp::Sub), Some(BinaryOp::Sub)),
            LLVMAtomicRMWBinOpAnd => (Some(AtomicOp::And), Some(BinaryOp::And)),
            LLVMAtomicRMWBinOpOr => (Some(AtomicOp::Or), Some(BinaryOp::Or)),
            LLVMAtomicRMWBinOpXor => (Some(AtomicOp::Xor), Some(BinaryOp::Xor)),
            LLVMAtomicRMWBinOpMin => (Some(AtomicOp::SMin), Some(BinaryOp::SMin)),
            LLVMAtomicRMWBinOpMax => (Some(AtomicOp::SMax), Some(BinaryOp::SMax)),
            LLVMAtomicRMWBinOpUMin => (Some(AtomicOp::UMin), Some(BinaryOp::UMin)),
            LLVMAtomicRMWBinOpUMax => (Some(AtomicOp::UMax), Some(BinaryOp::UMax)),
            LLVMAtomicRMWBinOpFAdd => (None, Some(BinaryOp::FAdd)),
            LLVMAtomicRMWBinOpFSub => (None, Some(BinaryOp::FSub)),
            LLVMAtomicRMWBinOpFMin => (None, Some(BinaryOp::FMin)),
            LLVMAtomicRMWBinOpFMax => (None, Some(BinaryOp::FMax)),
            _ => return Err(unsupported_value(inst)),
        };
        if let Some(op) = direct.filter(|_| ty.bits() >= 32) {
            let value = self.build.cast(Cast::Bits, operand, integer_like(ty));
            let old = self.build.push(Op::Atomic { op, pointer, value, space }, integer_like(ty));
            return Ok(smallvec![self.build.cast(Cast::Bits, old, ty)]);
        }
        let old = self.update(pointer, space, ty, |body, old| match computed {
            None => operand,
            Some(op) if direct.is_some() => body.build.binary(op, old, operand),
            Some(op) => body.float_binary(op, old, operand),
        });
        Ok(smallvec![old])
    }

    pub fn compare_exchange(&mut self, inst: llvm::Value) -> Result<Parts> {
        let (pointer, space, operands) = self.atomic_operands::<2>(inst)?;
        let ty = self.build.ty(operands[0]);
        let [expected, value] = operands.map(|operand| self.build.cast(Cast::Bits, operand, integer_like(ty)));
        let old = if ty.bits() >= 32 {
            self.build.push(Op::CompareExchange { pointer, expected, value, space }, integer_like(ty))
        } else {
            self.update(pointer, space, ty, |body, old| {
                let matches = body.build.compare(Compare::Eq, old, expected);
                body.build.select(matches, value, old)
            })
        };
        Ok(smallvec![self.build.cast(Cast::Bits, old, ty), self.build.compare(Compare::Eq, old, expected)])
    }

    /// Replaces a value by a function of it, atomically, and gives the old one.
    fn update(
        &mut self,
        pointer: Value,
        space: Space,
        ty: Type,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        if ty.bits() >= 32 {
            let old = self.update_word(pointer, space, integer_like(ty), |body, word| {
                let old = body.build.cast(Cast::Bits, word, ty);
                let new = change(body, old);
                body.build.cast(Cast::Bits, new, integer_like(ty))
            });
            return self.build.cast(Cast::Bits, old, ty);
        }
        let address = self.build.cast(Cast::Bits, pointer, Type::I64);
        let misalignment = self.build.binary_with(BinaryOp::And, address, 3);
        let back = self.build.binary_with(BinaryOp::Mul, misalignment, -1);
        let aligned = self.build.offset(pointer, back);
        let bytes = self.build.cast(Cast::Trunc, misalignment, Type::I32);
        let shift = self.build.binary_with(BinaryOp::Shl, bytes, 3);
        let extract = |body: &mut Self, word| {
            let lowered = body.build.binary(BinaryOp::LShr, word, shift);
            body.build.cast(Cast::Trunc, lowered, ty)
        };
        let word = self.update_word(aligned, space, Type::I32, |body, word| {
            let old = extract(body, word);
            let new = change(body, old);
            let flips = body.build.binary(BinaryOp::Xor, old, new);
            let flips = body.build.cast(Cast::ZExt, flips, Type::I32);
            let flips = body.build.binary(BinaryOp::Shl, flips, shift);
            body.build.binary(BinaryOp::Xor, word, flips)
        });
        extract(self, word)
    }

    fn update_word(
        &mut self,
        pointer: Value,
        space: Space,
        ty: Type,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let first = self.build.load(ty, pointer, Access { space, volatile: true });
        self.repeat(first, |body, expected| {
            let value = change(body, expected);
            let found = body.build.push(Op::CompareExchange { pointer, expected, value, space }, ty);
            (found, body.build.compare(Compare::Ne, found, expected))
        })
    }
}
