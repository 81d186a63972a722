//! Contexts, modules and the sizes of types.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::transforms::pass_builder::*;

use super::{Shape, Type, Value, borrowed, chain, take_message};

/// Owns the modules, types and constants of one job.
pub struct Context {
    raw: LLVMContextRef,
    last_error: Box<RefCell<String>>,
}

extern "C" fn keep_error(diagnostic: LLVMDiagnosticInfoRef, last_error: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        llvm!(&*last_error.cast::<RefCell<String>>())
            .replace(take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Context {
    pub fn new() -> Self {
        let context = Self { raw: llvm!(LLVMContextCreate()), last_error: Box::default() };
        let last_error = std::ptr::from_ref(&*context.last_error).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(context.raw, Some(keep_error), last_error));
        llvm!(LLVMContextSetDiscardValueNames(context.raw, 1));
        context
    }

    pub fn raw(&self) -> LLVMContextRef {
        self.raw
    }

    /// # Safety
    /// The module was made in this context, and has no other owner.
    pub unsafe fn adopt(&self, raw: LLVMModuleRef) -> Module<'_> {
        Module { raw, context: self }
    }

    fn check(&self, failed: LLVMBool) -> Result<(), String> {
        if failed == 0 { Ok(()) } else { Err(self.last_error.take()) }
    }

    pub fn parse_unverified(&self, bitcode: &[u8]) -> Result<Module<'_>, String> {
        let buffer = buffer(bitcode);
        let mut raw = null_mut();
        let failed = llvm!(LLVMParseBitcodeInContext2(self.raw, buffer, &mut raw));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        self.check(failed)?;
        Ok(Module { raw, context: self })
    }

    /// Opens bitcode without verifying it. A function's body is read only when it is linked or asked for.
    pub fn open<'c>(&'c self, bitcode: &'c [u8]) -> Result<Module<'c>, String> {
        let mut raw = null_mut();
        self.check(llvm!(LLVMGetBitcodeModuleInContext2(self.raw, buffer(bitcode), &mut raw)))?;
        Ok(Module { raw, context: self })
    }

    pub fn int(&self, width: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.raw, width)))
    }

    pub fn void(&self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.raw)))
    }

    pub fn double(&self) -> Type {
        Type(llvm!(LLVMDoubleTypeInContext(self.raw)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.raw));
    }
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    llvm!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0))
}

/// Its context frees it.
pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub context: &'c Context,
}

impl Module<'_> {
    pub fn raw(&self) -> LLVMModuleRef {
        self.raw
    }

    pub fn functions(&self) -> impl Iterator<Item = Value> + use<> {
        chain(llvm!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).map(Value)
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> + use<> {
        self.functions().filter(|function| !function.is_declaration())
    }

    pub fn variables(&self) -> impl Iterator<Item = Value> + use<> {
        chain(llvm!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal).map(Value)
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        let raw = llvm!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len()));
        (!raw.is_null()).then_some(Value(raw))
    }

    /// The function of this name, which is declared with the `spir_func` convention if the module lacks it.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| {
            let name = CString::new(name).expect("a builtin's name holds no null byte");
            let function = llvm!(LLVMAddFunction(self.raw, name.as_ptr(), ty.0));
            llvm!(LLVMSetFunctionCallConv(function, llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv as u32));
            Value(function)
        })
    }

    pub fn link(&self, other: Self) -> Result<(), String> {
        self.context.check(llvm!(LLVMLinkModules2(self.raw, other.raw)))
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let failed = llvm!(LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if failed == 0 { Ok(()) } else { Err(message) }
    }

    pub fn remove_unused(&self) {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        llvm!(LLVMRunPasses(self.raw, c"globaldce".as_ptr(), null_mut(), options));
        llvm!(LLVMDisposePassBuilderOptions(options));
    }

    /// Adds a specification, such as `-n32`, to the data layout.
    pub fn extend_layout(&self, specification: &CStr) {
        let layout =
            [llvm!(CStr::from_ptr(LLVMGetDataLayoutStr(self.raw))).to_bytes(), specification.to_bytes_with_nul()];
        llvm!(LLVMSetDataLayout(self.raw, layout.concat().as_ptr().cast()));
    }

    pub fn layout(&self) -> DataLayout {
        DataLayout(llvm!(LLVMGetModuleDataLayout(self.raw)))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        let buffer = llvm!(LLVMWriteBitcodeToMemoryBuffer(self.raw));
        let bytes = borrowed(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer))).to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}

impl std::fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintModuleToString(self.raw))))
    }
}

/// Where things lie in memory.
#[derive(Clone, Copy)]
pub struct DataLayout(LLVMTargetDataRef);

impl DataLayout {
    /// With the padding that follows it in an array.
    pub fn size(self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(self.0, ty.0))
    }

    pub fn alignment(self, ty: Type) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// Where a member of a vector, array or struct starts.
    pub fn offset(self, ty: Type, member: u64) -> u64 {
        match ty.shape() {
            Shape::Struct(_) => llvm!(LLVMOffsetOfElement(self.0, ty.0, member as u32)),
            _ => self.size(ty.member(member)).wrapping_mul(member),
        }
    }
}
