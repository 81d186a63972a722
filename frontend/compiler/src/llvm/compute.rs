//! What checks need to compute one value beside another: comparisons, lanes, copies, and tags on instructions.

use llvm_sys::LLVMRealPredicate;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use super::builder::UNNAMED;
use super::{Block, Builder, IntPredicate, Shape, Type, Value};

impl Type {
    pub fn vector(self, lanes: u32) -> Self {
        Self(llvm!(LLVMVectorType(self.0, lanes)))
    }

    /// This type with another element: a vector of as many lanes, or the element itself.
    pub fn with_element(self, element: Self) -> Self {
        if let Shape::Vector(_, lanes) = self.shape() { element.vector(lanes) } else { element }
    }

    /// The type of a pointer into an address space, in this type's context.
    pub fn pointer_beside(self, space: u32) -> Self {
        Self(llvm!(LLVMPointerTypeInContext(LLVMGetTypeContext(self.0), space)))
    }

    pub fn zero(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }

    pub fn ones(self) -> Value {
        Value(llvm!(LLVMConstAllOnes(self.0)))
    }

    /// A constant of a scalar floating-point type.
    pub fn real(self, number: f64) -> Value {
        Value(llvm!(LLVMConstReal(self.0, number)))
    }

    pub fn is_float(self) -> bool {
        matches!(self.lanes().0.shape(), Shape::Half | Shape::Float | Shape::Double)
    }

    /// Clang gives a union the type of one member, and a name that tells.
    pub fn is_union(self) -> bool {
        let name = if matches!(self.shape(), Shape::Struct(_)) { llvm!(LLVMGetStructName(self.0)) } else { UNNAMED };
        !name.is_null() && llvm!(std::ffi::CStr::from_ptr(name)).to_bytes().starts_with(b"union.")
    }
}

impl Builder<'_> {
    /// New instructions take this one's source location.
    pub fn located_like(self, instruction: Value) -> Self {
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.0)));
        self
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }

    /// It is false if either side is NaN.
    pub fn is_less(&self, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildFCmp(self.raw, LLVMRealPredicate::LLVMRealOLT, left.0, right.0, UNNAMED)))
    }

    pub fn not(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildNot(self.raw, value.0, UNNAMED)))
    }

    /// Joins all lanes of a value into one.
    pub fn fold_lanes(&self, value: Value, join: impl FnMut(Value, Value) -> Value) -> Value {
        (0..value.ty().lanes().1).map(|lane| self.lane(value, lane)).reduce(join).expect("a vector has a lane")
    }

    pub fn extract_lane(&self, vector: Value, index: Value) -> Value {
        Value(llvm!(LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED)))
    }

    pub fn insert_lane(&self, vector: Value, lane: Value, index: Value) -> Value {
        Value(llvm!(LLVMBuildInsertElement(self.raw, vector.0, lane.0, index.0, UNNAMED)))
    }

    pub fn extract_member(&self, whole: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.raw, whole.0, index, UNNAMED)))
    }

    /// Moves a pointer by a number of elements of this type.
    pub fn step(&self, pointer: Value, element: Type, mut count: Value) -> Value {
        Value(llvm!(LLVMBuildGEP2(self.raw, element.0, pointer.0, &mut count.0, 1, UNNAMED)))
    }

    /// As `store_aligned`, and gives the instruction.
    pub fn write(&self, value: Value, pointer: Value, alignment: u32) -> Value {
        let store = Value(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0)));
        store.set_alignment(alignment);
        store
    }

    pub fn fill(&self, pointer: Value, byte: Value, bytes: Value, alignment: u32) -> Value {
        Value(llvm!(LLVMBuildMemSet(self.raw, pointer.0, byte.0, bytes.0, alignment)))
    }

    /// The two sides must be the same or apart.
    pub fn copy(&self, to: Value, from: Value, bytes: Value, alignment: u32) -> Value {
        Value(llvm!(LLVMBuildMemCpy(self.raw, to.0, alignment, from.0, alignment, bytes.0)))
    }
}

impl Value {
    pub fn set_volatile(self, is_volatile: bool) {
        llvm!(LLVMSetVolatile(self.0, is_volatile.into()));
    }

    /// Takes back the promise that signed arithmetic does not overflow.
    pub fn allow_overflow(self) {
        llvm!(LLVMSetNSW(self.0, 0));
    }

    fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(LLVMGetTypeContext(self.ty().0), name.as_ptr().cast(), name.len() as u32))
    }

    /// The operands of an instruction's metadata of this name.
    pub fn attached(self, name: &str) -> Vec<Self> {
        let node = llvm!(LLVMGetMetadata(self.0, self.metadata_kind(name)));
        if node.is_null() { Vec::new() } else { Self(node).node_operands() }
    }

    /// Gives an instruction metadata that holds a constant. Inlining copies it.
    pub fn attach(self, name: &str, constant: Self) {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let node = llvm!(LLVMMDNodeInContext2(context, &mut LLVMValueAsMetadata(constant.0), 1));
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), LLVMMetadataAsValue(context, node)));
    }
}

impl Block {
    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }
}
