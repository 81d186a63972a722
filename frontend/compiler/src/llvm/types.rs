//! LLVM's types.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{Value, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    /// With its address space.
    Pointer(u32),
    /// An image, sampler, event, pipe or queue.
    Opaque,
    Vector(Type, u32),
    Array(Type, u64),
    /// With its number of fields.
    Struct(u32),
    Other,
}

impl Type {
    pub fn shape(self) -> Shape {
        let element = || Self(llvm!(LLVMGetElementType(self.0)));
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => Shape::Void,
            LLVMIntegerTypeKind => Shape::Int(llvm!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => Shape::Half,
            LLVMFloatTypeKind => Shape::Float,
            LLVMDoubleTypeKind => Shape::Double,
            LLVMPointerTypeKind => Shape::Pointer(llvm!(LLVMGetPointerAddressSpace(self.0))),
            LLVMTargetExtTypeKind => Shape::Opaque,
            LLVMVectorTypeKind => Shape::Vector(element(), llvm!(LLVMGetVectorSize(self.0))),
            LLVMArrayTypeKind => Shape::Array(element(), llvm!(LLVMGetArrayLength2(self.0))),
            LLVMStructTypeKind => Shape::Struct(llvm!(LLVMCountStructElementTypes(self.0))),
            _ => Shape::Other,
        }
    }

    pub fn is_long_double(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMFP128TypeKind
    }

    /// A vector's element and length. Anything else is its own one lane.
    pub fn lanes(self) -> (Self, u32) {
        match self.shape() {
            Shape::Vector(element, count) => (element, count),
            _ => (self, 1),
        }
    }

    /// The number of members of a vector, array or struct.
    pub fn member_count(self) -> Option<u64> {
        match self.shape() {
            Shape::Vector(_, count) | Shape::Struct(count) => Some(count.into()),
            Shape::Array(_, count) => Some(count),
            _ => None,
        }
    }

    /// The type of one member of a vector, array or struct.
    pub fn member(self, index: u64) -> Self {
        match self.shape() {
            Shape::Vector(element, _) | Shape::Array(element, _) => element,
            _ => Self(llvm!(LLVMStructGetTypeAtIndex(self.0, index as u32))),
        }
    }

    /// The name of an opaque type, such as `spirv.Image`.
    pub fn opaque_name(self) -> &'static [u8] {
        llvm!(std::ffi::CStr::from_ptr(LLVMGetTargetExtTypeName(self.0))).to_bytes()
    }

    /// The numbers that follow the name of an opaque type.
    pub fn opaque_numbers(self) -> Vec<u32> {
        let count = llvm!(LLVMGetTargetExtTypeNumIntParams(self.0));
        (0..count).map(|index| llvm!(LLVMGetTargetExtTypeIntParam(self.0, index))).collect()
    }

    pub fn array(self, count: u64) -> Self {
        Self(llvm!(LLVMArrayType2(self.0, count)))
    }

    /// The type of a function that returns this one.
    pub fn function(self, params: &[Self]) -> Self {
        let mut params: Vec<_> = params.iter().map(|param| param.0).collect();
        Self(llvm!(LLVMFunctionType(self.0, params.as_mut_ptr(), params.len() as u32, 0)))
    }

    /// What a function of this type returns.
    pub fn result(self) -> Self {
        Self(llvm!(LLVMGetReturnType(self.0)))
    }

    /// A constant of a pointer type.
    pub fn address(self, number: u64) -> Value {
        Value(llvm!(LLVMConstIntToPtr(
            LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(self.0)), number, 0),
            self.0
        )))
    }

    /// A constant of an integer type, or that constant in each lane.
    pub fn int(self, number: u64) -> Value {
        match self.shape() {
            Shape::Vector(element, count) => {
                Value(llvm!(LLVMConstVector(vec![element.int(number).0; count as usize].as_mut_ptr(), count)))
            }
            _ => Value(llvm!(LLVMConstInt(self.0, number, 0))),
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}
