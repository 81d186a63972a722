//! LLVM's values: constants, instructions, functions and variables.

use std::borrow::Cow;
use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex};

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

/// What an attribute is about.
#[derive(Clone, Copy)]
pub enum AttributePlace {
    Function,
    Param(usize),
}

impl AttributePlace {
    fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Param(index) => index as u32 + 1,
        }
    }
}

/// Declares methods that pass the value to one function of LLVM, and convert what it gives.
macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident -> $result:ty = $function:ident $(=> $convert:expr)?;)*) => {
        $($(#[$doc])* pub fn $name(self) -> $result {
            let raw = llvm!($function(self.0));
            $(let raw = $convert(raw);)?
            raw
        })*
    };
}

fn is_set(flag: LLVMBool) -> bool {
    flag != 0
}

fn present(raw: LLVMValueRef) -> Option<Value> {
    (!raw.is_null()).then_some(Value(raw))
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// For any value.
impl Value {
    getters! {
        ty -> Type = LLVMTypeOf => Type;
        kind -> ValueKind = LLVMGetValueKind;
    }

    fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }

    pub fn name(self) -> Cow<'static, str> {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        String::from_utf8_lossy(borrowed(start, length))
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(llvm!(LLVMGetInstructionOpcode(self.0))),
            ValueKind::LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The number, if this is a scalar integer constant of up to 64 bits.
    pub fn as_signed(self) -> Option<i64> {
        let fits = self.kind() == ValueKind::LLVMConstantIntValueKind && matches!(self.ty().shape(), Shape::Int(..=64));
        fits.then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// True for a constant that is all zeros, or that may be anything.
    pub fn is_blank(self) -> bool {
        is_set(llvm!(LLVMIsNull(self.0))) || is_set(llvm!(LLVMIsUndef(self.0)))
    }

    /// The function that this calls, if it is a direct call.
    pub fn callee(self) -> Option<Self> {
        present(llvm!(LLVMIsACallInst(self.0)))?;
        present(llvm!(LLVMIsAFunction(LLVMGetCalledValue(self.0))))
    }

    pub fn users(self) -> impl Iterator<Item = Self> {
        chain(llvm!(LLVMGetFirstUse(self.0)), LLVMGetNextUse).map(|edge| Self(llvm!(LLVMGetUser(edge))))
    }

    pub fn replace_uses(self, with: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, with.0));
    }
}

/// For constants.
impl Value {
    /// One word of a scalar number, from the lowest up.
    pub fn word(self, index: u32) -> u64 {
        llvm!(clift_constant_word(self.0, index))
    }

    /// One member of a vector, array or struct that is not an expression.
    pub fn member(self, index: u64) -> Self {
        Self(llvm!(LLVMGetAggregateElement(self.0, index as u32)))
    }

    /// The bytes of a plain array or vector of numbers.
    pub fn data(self) -> &'static [u8] {
        let mut length = 0;
        let start = llvm!(clift_constant_data(self.0, &mut length));
        borrowed(start, length)
    }
}

/// For instructions, and where it makes sense, constant expressions.
impl Value {
    getters! {
        operand_count -> usize = LLVMGetNumOperands => |count| count as usize;
        /// Of a call.
        argument_count -> usize = LLVMGetNumArgOperands => |count| count as usize;
        /// The type that a call takes its callee to have.
        called_type -> Type = LLVMGetCalledFunctionType => Type;
        has_nsw -> bool = LLVMGetNSW => is_set;
        is_disjoint -> bool = LLVMGetIsDisjoint => is_set;
        is_non_negative -> bool = LLVMGetNNeg => is_set;
        is_volatile -> bool = LLVMGetVolatile => is_set;
        is_atomic -> bool = LLVMIsAtomic => is_set;
        is_sequentially_consistent -> bool =
            LLVMGetOrdering => |order| order == LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;
        int_predicate -> IntPredicate = LLVMGetICmpPredicate;
        /// Four bits: true if equal, if greater, if less, if unordered.
        float_predicate -> u8 = LLVMGetFCmpPredicate => |predicate| predicate as u8;
        rmw_op -> RmwOp = LLVMGetAtomicRMWBinOp;
        allocated_type -> Type = LLVMGetAllocatedType => Type;
        /// The type that a `getelementptr` steps over.
        indexed_type -> Type = LLVMGetGEPSourceElementType => Type;
        /// Of an `alloca` or a variable.
        alignment -> u32 = LLVMGetAlignment;
        block -> Block = LLVMGetInstructionParent => Block;
        line -> u32 = LLVMGetDebugLocLine;
        column -> u32 = LLVMGetDebugLocColumn;
        erase -> () = LLVMInstructionEraseFromParent;
        /// Replaces a call by the callee's body, if that can be done.
        inline -> bool = clift_inline_call;
        expand_division -> () = clift_expand_division;
        /// Replaces a call by its effects, if it is to assembly that has no instructions.
        lower_empty_assembly -> () = clift_lower_empty_assembly;
    }

    /// Whether a `float` instruction has the flag that lets a division use a reciprocal.
    pub fn may_be_estimated(self) -> bool {
        self.ty().lanes().0.shape() == Shape::Float
            && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathAllowReciprocal != 0
    }

    /// Takes that flag off an instruction that has it.
    pub fn make_exact(self) {
        llvm!(super::clift_forbid_reciprocal(self.0));
    }

    /// LLVM's word for the operation, such as `frem`.
    pub fn opcode_name(self) -> Cow<'static, str> {
        llvm!(CStr::from_ptr(clift_opcode_name(self.0))).to_string_lossy()
    }

    pub fn operand(self, index: usize) -> Self {
        Self(llvm!(LLVMGetOperand(self.0, index as u32)))
    }

    pub fn set_operand(self, index: usize, value: Self) {
        llvm!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.operands().take(self.argument_count())
    }

    pub fn set_callee(self, callee: Self) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    /// The entries of a phi.
    pub fn incoming(self) -> impl Iterator<Item = (Block, Self)> {
        (0..).zip(self.operands()).map(move |(index, value)| (Block(llvm!(LLVMGetIncomingBlock(self.0, index))), value))
    }

    /// The lane that a `shufflevector` takes for this one, if any.
    pub fn shuffled_lane(self, lane: u32) -> Option<usize> {
        llvm!(LLVMGetMaskValue(self.0, lane)).try_into().ok()
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> &'static [u32] {
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize))
    }

    /// Whether an atomic instruction has the scope of this name.
    pub fn has_scope(self, name: &str) -> bool {
        llvm!(LLVMGetAtomicSyncScopeID(self.0) == LLVMGetSyncScopeID(self.context(), name.as_ptr().cast(), name.len()))
    }

    pub fn file(self) -> &'static [u8] {
        let mut length = 0;
        let start = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
        borrowed(start, length as usize)
    }

    pub fn remove_call_attribute(self, name: &str) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, AttributePlace::Function.index(), attribute_kind(name)));
    }

    pub fn set_calling_convention(self, convention: u32) {
        llvm!(LLVMSetInstructionCallConv(self.0, convention));
    }
}

/// For functions, and where it makes sense, variables.
impl Value {
    getters! {
        is_declaration -> bool = LLVMIsDeclaration => is_set;
        is_intrinsic -> bool = LLVMGetIntrinsicID => |id| id != 0;
        linkage -> Linkage = LLVMGetLinkage;
        calling_convention -> u32 = LLVMGetFunctionCallConv;
        /// A function's type, or that of a variable's contents.
        contents_type -> Type = LLVMGlobalGetValueType => Type;
        initializer -> Option<Self> = LLVMGetInitializer => present;
        delete_function -> () = LLVMDeleteFunction;
    }

    pub fn is_kernel(self) -> bool {
        self.calling_convention() == llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    /// An intrinsic's name without `llvm.` and the types that it is overloaded on.
    pub fn intrinsic_stem(self) -> String {
        let is_type =
            |word: &str| word.starts_with(['i', 'f', 'p', 'v']) && word[1..].starts_with(|c: char| c.is_ascii_digit());
        self.name().split('.').skip(1).take_while(|word| !is_type(word)).collect::<Vec<_>>().join(".")
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    pub fn params(self) -> impl Iterator<Item = Self> {
        (0..llvm!(LLVMCountParams(self.0))).map(move |index| Self(llvm!(LLVMGetParam(self.0, index))))
    }

    pub fn entry(self) -> Block {
        Block(llvm!(LLVMGetEntryBasicBlock(self.0)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        chain(llvm!(LLVMGetFirstBasicBlock(self.0)), LLVMGetNextBasicBlock).map(Block).flat_map(Block::instructions)
    }

    /// Each direct call, with its callee.
    pub fn calls(self) -> impl Iterator<Item = (Self, Self)> {
        self.instructions().filter_map(|instruction| Some((instruction, instruction.callee()?)))
    }

    fn attribute(self, place: AttributePlace, name: &str) -> Option<LLVMAttributeRef> {
        Some(llvm!(LLVMGetEnumAttributeAtIndex(self.0, place.index(), attribute_kind(name))))
            .filter(|attribute| !attribute.is_null())
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(AttributePlace::Function, name).is_some()
    }

    pub fn is_restrict(self, param: usize) -> bool {
        self.attribute(AttributePlace::Param(param), "noalias").is_some()
    }

    /// The type and alignment of a parameter that is passed as a pointer to a copy.
    pub fn by_value(self, param: usize) -> Option<(Type, u32)> {
        let ty = Type(llvm!(LLVMGetTypeAttributeValue(self.attribute(AttributePlace::Param(param), "byval")?)));
        let align =
            self.attribute(AttributePlace::Param(param), "align").map(|align| llvm!(LLVMGetEnumAttributeValue(align)));
        Some((ty, align.unwrap_or(1) as u32))
    }

    /// Adds an attribute whose number, if it has one, is zero.
    pub fn add_attribute(self, place: AttributePlace, name: &str) {
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0));
        llvm!(LLVMAddAttributeAtIndex(self.0, place.index(), attribute));
    }

    pub fn remove_attribute(self, place: AttributePlace, name: &str) {
        llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, place.index(), attribute_kind(name)));
    }

    /// Whether the string attribute of this name is `true`.
    pub fn has_flag(self, name: &str) -> bool {
        let place = AttributePlace::Function.index();
        let mut length = 0;
        let flag = llvm!(LLVMGetStringAttributeAtIndex(self.0, place, name.as_ptr().cast(), name.len() as u32));
        !flag.is_null() && borrowed(llvm!(LLVMGetStringAttributeValue(flag, &mut length)), length as usize) == b"true"
    }

    pub fn set_flag(self, name: &str) {
        let start = name.as_ptr().cast();
        let length = name.len() as u32;
        let flag = llvm!(LLVMCreateStringAttribute(self.context(), start, length, c"true".as_ptr(), 4));
        llvm!(LLVMAddAttributeAtIndex(self.0, AttributePlace::Function.index(), flag));
    }

    /// The operands of the metadata of this name; none if there is no such metadata.
    pub fn metadata(self, name: &str) -> Vec<Self> {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32));
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let found = (0..count as u32).find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind);
        let node = found.map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        node.map_or(Vec::new(), |node| Self(llvm!(LLVMMetadataAsValue(self.context(), node))).operands().collect())
    }

    /// The text of an operand of metadata; empty if it is no string.
    pub fn text(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        String::from_utf8_lossy(borrowed(start, length as usize)).into()
    }

    /// What LLVM's verifier has against a function, which is nothing if it is valid.
    pub fn complaints(self) -> String {
        take_message(llvm!(clift_verify_function(self.0)))
    }

    /// The first of a function's instructions that its complaints quote.
    pub fn quoted_instruction(self, complaints: &str) -> Option<Self> {
        present(llvm!(clift_quoted_instruction(self.0, complaints.as_ptr(), complaints.len())))
    }

    /// In a build with debug assertions, LLVM's verifier checks the result.
    pub fn run_passes(self, passes: &CStr) {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        let error = llvm!(LLVMRunPassesOnFunction(self.0, passes.as_ptr(), std::ptr::null_mut(), options));
        llvm!(LLVMDisposePassBuilderOptions(options));
        assert!(error.is_null(), "LLVM does not accept {passes:?}");
        if cfg!(debug_assertions) {
            let complaints = self.complaints();
            assert!(complaints.is_empty(), "`{}` is invalid after {passes:?}: {complaints}", self.name());
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(take_message(llvm!(LLVMPrintValueToString(self.0))).trim())
    }
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        chain(llvm!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value)
    }

    pub fn successors(self) -> Vec<Self> {
        let end = llvm!(LLVMGetBasicBlockTerminator(self.0));
        (0..llvm!(LLVMGetNumSuccessors(end))).map(|index| Self(llvm!(LLVMGetSuccessor(end, index)))).collect()
    }

    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }
}

impl Value {
    /// The `alloca` instructions in a function's entry block.
    pub fn private_variables(self) -> impl Iterator<Item = Value> {
        self.entry().instructions().filter(|instruction| instruction.is(Opcode::LLVMAlloca))
    }

    /// Whether an instruction is an integer division or remainder.
    pub fn is_division(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMSDiv | Opcode::LLVMUDiv | Opcode::LLVMSRem | Opcode::LLVMURem))
    }
}
