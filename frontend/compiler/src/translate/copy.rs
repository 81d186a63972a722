//! Copies and fills of memory: loads and stores when they are short, and loops otherwise.
//!
//! A private array is faster if all accesses to it have one size, so they use the size of its elements.

use clift_ir::{Access, BinaryOp, Compare, Type, Value};

use super::body::Body;
use super::parts::{self, Parts};
use crate::error::Result;
use crate::llvm::{self, Opcode::*};

/// The most elements that are moved without a loop. It is an estimate of where the code costs more than the loop.
const MOST_UNROLLED_ELEMENTS: u64 = 32;
/// The elements that one round of a loop moves. It is an estimate of what hides the loop's own cost.
const ELEMENTS_PER_ROUND: u64 = 4;

type MemoryOperand = (Value, Access);

#[derive(Clone, Copy)]
enum CopySource {
    Memory(MemoryOperand),
    /// One byte, over and over.
    Byte(Value),
}

/// An integer type of the size of a type's first scalar.
fn first_element(mut ty: llvm::Type) -> Option<Type> {
    while ty.member_count().is_some_and(|count| count > 0) {
        ty = ty.member(0);
    }
    Type::int(parts::lane_width(ty))
}

/// The element of the private variable that a pointer plainly points into.
fn private_element(mut pointer: llvm::Value) -> Option<Type> {
    while matches!(pointer.opcode(), Some(LLVMGetElementPtr | LLVMAddrSpaceCast)) {
        pointer = pointer.operand(0);
    }
    pointer.is(LLVMAlloca).then(|| first_element(pointer.allocated_type()))?
}

impl Body<'_> {
    fn memory_operand(&mut self, call: llvm::Value, argument: usize) -> Result<MemoryOperand> {
        let pointer = call.operand(argument);
        Ok((self.scalar(pointer)?, Access { space: self.space(pointer), volatile: !call.operand(3).is_blank() }))
    }

    pub fn copy_memory(&mut self, call: llvm::Value, may_overlap: bool) -> Result<()> {
        let source = CopySource::Memory(self.memory_operand(call, 1)?);
        self.transfer(call, source, may_overlap)
    }

    pub fn set_memory(&mut self, call: llvm::Value) -> Result<()> {
        let source = CopySource::Byte(self.scalar(call.operand(1))?);
        self.transfer(call, source, false)
    }

    pub fn copy_value(&mut self, ty: llvm::Type, to: MemoryOperand, from: MemoryOperand) {
        let element = first_element(ty).unwrap_or(Type::I32);
        self.transfer_known(to, CopySource::Memory(from), element, self.translation.layout.size(ty));
    }

    fn transfer(&mut self, call: llvm::Value, source: CopySource, may_overlap: bool) -> Result<()> {
        let to = self.memory_operand(call, 0)?;
        let length = self.int(call.operand(2))?;
        let length = self.resize(&length, 64, false).limbs[0];
        let element = call.arguments().take(2).find_map(private_element).unwrap_or(Type::I32);
        let size = u64::from(element.bytes());
        match self.build.function.as_constant(length) {
            // One run of elements is loaded whole before any of it is stored.
            Some(bytes) if !may_overlap || bytes % size == 0 && bytes / size <= MOST_UNROLLED_ELEMENTS => {
                self.transfer_known(to, source, element, bytes);
            }
            _ => self.transfer_bytes(to, source, length, may_overlap),
        }
        Ok(())
    }

    fn transfer_known(&mut self, to: MemoryOperand, source: CopySource, element: Type, bytes: u64) {
        let size = u64::from(element.bytes());
        let looped =
            if bytes / size > MOST_UNROLLED_ELEMENTS { bytes - bytes % (ELEMENTS_PER_ROUND * size) } else { 0 };
        if looped > 0 {
            let zero = self.build.int(Type::I64, 0);
            self.repeat(zero, |body, offset| {
                body.transfer_run(to, source, offset, element, ELEMENTS_PER_ROUND);
                let next = body.build.binary_with(BinaryOp::AddNsw, offset, (ELEMENTS_PER_ROUND * size) as i64);
                (next, body.build.compare_with(Compare::ULt, next, looped as i64))
            });
        }
        let runs = [(looped, element, (bytes - looped) / size), (bytes - bytes % size, Type::I8, bytes % size)];
        for (start, element, count) in runs.into_iter().filter(|run| run.2 > 0) {
            let start = self.build.int(Type::I64, start as i64);
            self.transfer_run(to, source, start, element, count);
        }
    }

    /// A byte at a time, from the end if the source may lie just below the target.
    fn transfer_bytes(&mut self, to: MemoryOperand, source: CopySource, length: Value, may_overlap: bool) {
        let work = self.build.function.add_block();
        let after = self.build.function.add_block();
        let is_empty = self.build.compare_with(Compare::Eq, length, 0);
        self.build.branch(is_empty, after, work);
        self.build.block = work;
        let zero = self.build.int(Type::I64, 0);
        self.repeat(zero, |body, done| {
            let next = body.build.binary_with(BinaryOp::Add, done, 1);
            let offset = match source {
                CopySource::Memory((from, _)) if may_overlap => {
                    let is_backward = body.build.compare(Compare::ULt, from, to.0);
                    let from_end = body.build.binary(BinaryOp::Sub, length, next);
                    body.build.select(is_backward, from_end, done)
                }
                _ => done,
            };
            body.transfer_run(to, source, offset, Type::I8, 1);
            (next, body.build.compare(Compare::ULt, next, length))
        });
        self.build.jump(after);
        self.build.block = after;
    }

    fn transfer_run(
        &mut self,
        (to, access): MemoryOperand,
        source: CopySource,
        offset: Value,
        element: Type,
        count: u64,
    ) {
        let is_start = self.build.function.as_constant(offset) == Some(0);
        let moved = |body: &mut Self, pointer| if is_start { pointer } else { body.build.offset(pointer, offset) };
        let values = match source {
            CopySource::Memory((from, access)) => {
                let from = moved(self, from);
                self.load_elements(element, count as usize, from, access)
            }
            CopySource::Byte(byte) => {
                let byte = self.convert_int(byte, element, false);
                let each_byte = u64::MAX / 0xff;
                let pattern = match self.build.function.as_constant(byte) {
                    Some(byte) => self.build.function.constant(element, byte * each_byte),
                    None => self.build.binary_with(BinaryOp::Mul, byte, each_byte as i64),
                };
                Parts::from_elem(pattern, count as usize)
            }
        };
        let to = moved(self, to);
        self.store_elements(&values, to, access);
    }
}
