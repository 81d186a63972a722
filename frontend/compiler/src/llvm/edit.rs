//! What instrumentation needs beyond the rest of this layer: arithmetic, memory, merges and guards.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::builder::UNNAMED;
use super::{Block, Builder, IntPredicate, Opcode, Shape, Type, Value};

unsafe extern "C" {
    fn clift_guard(instruction: LLVMValueRef, condition: LLVMValueRef, otherwise: LLVMValueRef) -> LLVMValueRef;
    fn clift_argument_alignment(call: LLVMValueRef, index: u32) -> u32;
}

impl Builder<'_> {
    pub fn binary(&self, operation: Opcode, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.raw, operation, left.0, right.0, UNNAMED)))
    }

    pub fn differs(&self, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.raw, IntPredicate::LLVMIntNE, left.0, right.0, UNNAMED)))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED)))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    /// It has no entries yet.
    pub fn phi(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)))
    }

    pub fn load(&self, ty: Type, pointer: Value, alignment: u32) -> Value {
        let load = Value(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)));
        load.set_alignment(alignment);
        load
    }

    pub fn store_aligned(&self, value: Value, pointer: Value, alignment: u32) {
        Value(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0))).set_alignment(alignment);
    }

    /// Moves a pointer by a number of bytes.
    pub fn offset(&self, pointer: Value, mut bytes: Value) -> Value {
        let byte = llvm!(LLVMInt8TypeInContext(LLVMGetTypeContext(bytes.ty().0)));
        Value(llvm!(LLVMBuildGEP2(self.raw, byte, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }
}

impl Value {
    /// Runs this instruction only if the condition holds; if not, its value is zero. Gives the last instruction of the
    /// other arm.
    pub fn guard(self, condition: Value) -> Value {
        let zero = match self.ty().shape() {
            Shape::Void => std::ptr::null_mut(),
            Shape::Opaque => llvm!(LLVMGetUndef(self.ty().0)),
            _ => llvm!(LLVMConstNull(self.ty().0)),
        };
        Value(llvm!(clift_guard(self.0, condition.0, zero)))
    }

    /// The instruction after this one, which must not end its block.
    pub fn next(self) -> Value {
        Value(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn add_incoming(self, mut block: Block, mut value: Value) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1));
    }

    pub fn set_alignment(self, alignment: u32) {
        llvm!(LLVMSetAlignment(self.0, alignment));
    }

    /// The alignment that a call promises of a pointer argument.
    pub fn argument_alignment(self, index: usize) -> u32 {
        llvm!(clift_argument_alignment(self.0, index as u32))
    }
}
