//! Makes instructions.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;

use super::{Module, Opcode, Shape, Type, Value};

pub(super) const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

pub struct Builder<'a> {
    pub(super) raw: LLVMBuilderRef,
    module: &'a Module<'a>,
}

impl<'a> Builder<'a> {
    /// New instructions go before this one, and take its source location.
    pub fn before(module: &'a Module<'a>, instruction: Value) -> Self {
        let raw = llvm!(LLVMCreateBuilderInContext(module.context.raw()));
        llvm!(LLVMPositionBuilderBefore(raw, instruction.0));
        Self { raw, module }
    }

    pub fn alloca(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)))
    }

    /// Stores one element of an array.
    pub fn store(&self, value: Value, array: Value, index: u64) {
        let mut index = self.module.context.int(64).int(index).0;
        llvm!(LLVMBuildStore(
            self.raw,
            value.0,
            LLVMBuildGEP2(self.raw, value.ty().0, array.0, &mut index, 1, UNNAMED)
        ));
    }

    /// Gives the value itself if it has that type already.
    pub fn cast(&self, cast: Opcode, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.raw, cast, value.0, to.0, UNNAMED)))
    }

    /// One lane of a vector, or a scalar itself.
    pub fn lane(&self, value: Value, lane: u32) -> Value {
        if value.ty().member_count().is_none() {
            return value;
        }
        Value(llvm!(LLVMBuildExtractElement(
            self.raw,
            value.0,
            self.module.context.int(32).int(lane.into()).0,
            UNNAMED
        )))
    }

    /// The vector or struct of these members, or the one member of a scalar.
    pub fn join(&self, ty: Type, members: &[Value]) -> Value {
        if ty.member_count().is_none() {
            return members[0];
        }
        let mut whole = llvm!(LLVMGetPoison(ty.0));
        for (index, member) in (0..).zip(members) {
            whole = if matches!(ty.shape(), Shape::Vector(..)) {
                let lane = self.module.context.int(32).int(index.into());
                llvm!(LLVMBuildInsertElement(self.raw, whole, member.0, lane.0, UNNAMED))
            } else {
                llvm!(LLVMBuildInsertValue(self.raw, whole, member.0, index, UNNAMED))
            };
        }
        Value(whole)
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let ty = function.contents_type().0;
        let count = arguments.len() as u32;
        let call = Value(llvm!(LLVMBuildCall2(self.raw, ty, function.0, arguments.as_mut_ptr(), count, UNNAMED)));
        call.set_calling_convention(function.calling_convention());
        call
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value]) -> Value {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        let function = llvm!(LLVMGetIntrinsicDeclaration(self.module.raw, id, &mut arguments[0].ty().0, 1));
        self.call(Value(function), arguments)
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
