//! Optimizes one file's bitcode and cuts it into units.
//!
//! Opening a module costs time for each function in it, even one that is never read, so units are small. Each holds
//! some neighbouring builtins and whatever they call in their own file.

use std::ffi::{CStr, CString};
use std::{iter, ptr, slice};

use anyhow::{Result, ensure};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use serde::{Deserialize, Serialize};

const BUILTINS_IN_UNIT: usize = 36;

/// No vectorizer, no lookup table made from a `switch`, and no builtin inlined into another.
const PASSES: &CStr = c"function(lower-expect,sroa),always-inline,globaldce,function(early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,loop(loop-rotate,indvars,loop-unroll-full),sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce";

#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub names: Vec<String>,
    pub bitcode: Vec<u8>,
}

pub fn make(bitcode: &[u8]) -> Result<Vec<Unit>> {
    let whole = optimize(bitcode)?;
    whole.names.chunks(BUILTINS_IN_UNIT).map(|names| extract(&whole.bitcode, names)).collect()
}

/// Owns every module made in it.
struct LlvmContext(LLVMContextRef);

impl LlvmContext {
    fn new() -> Self {
        // SAFETY: the call has no preconditions.
        Self(unsafe { LLVMContextCreate() })
    }
}

impl Drop for LlvmContext {
    fn drop(&mut self) {
        // SAFETY: nothing of the context outlives it.
        unsafe { LLVMContextDispose(self.0) }
    }
}

fn optimize(bitcode: &[u8]) -> Result<Unit> {
    let context = LlvmContext::new();
    // SAFETY: every handle comes from `context`, which lives to the end of the block.
    unsafe {
        let mut module = ptr::null_mut();
        let buffer = buffer(bitcode);
        ensure!(LLVMParseBitcodeInContext2(context.0, buffer, &mut module) == 0, "clang's output is not bitcode");
        LLVMDisposeMemoryBuffer(buffer);

        let is_static = |function: &LLVMValueRef| LLVMGetLinkage(*function) == LLVMLinkage::LLVMInternalLinkage;
        let kind = |name: &str| LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        let always_inline = LLVMCreateEnumAttribute(context.0, kind("alwaysinline"), 0);
        for helper in definitions(module).filter(is_static) {
            if LLVMGetEnumAttributeAtIndex(helper, LLVMAttributeFunctionIndex, kind("noinline")).is_null() {
                LLVMAddAttributeAtIndex(helper, LLVMAttributeFunctionIndex, always_inline);
            }
        }

        let options = LLVMCreatePassBuilderOptions();
        let error = LLVMRunPasses(module, PASSES.as_ptr(), ptr::null_mut(), options);
        LLVMDisposePassBuilderOptions(options);
        ensure!(error.is_null(), "LLVM does not accept the list of passes");
        let is_invalid = LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMPrintMessageAction, ptr::null_mut());
        ensure!(is_invalid == 0, "the list of passes left invalid code");

        let mut names = Vec::new();
        for builtin in definitions(module).filter(|function| !is_static(function)) {
            LLVMSetLinkage(builtin, LLVMLinkage::LLVMLinkOnceODRLinkage);
            names.push(CStr::from_ptr(LLVMGetValueName2(builtin, &mut 0)).to_str()?.to_owned());
        }
        Ok(Unit { names, bitcode: write(module) })
    }
}

/// Declares the builtins in an empty module, so that the linker brings over just what they need.
fn extract(bitcode: &[u8], names: &[String]) -> Result<Unit> {
    let context = LlvmContext::new();
    // SAFETY: every handle comes from `context`. The lazy module takes the buffer, and the linker takes that module.
    unsafe {
        let mut whole = ptr::null_mut();
        ensure!(LLVMGetBitcodeModuleInContext2(context.0, buffer(bitcode), &mut whole) == 0, "unreadable bitcode");
        let unit = LLVMModuleCreateWithNameInContext(c"".as_ptr(), context.0);
        for name in names {
            let name = CString::new(name.as_str())?;
            LLVMAddFunction(unit, name.as_ptr(), LLVMGlobalGetValueType(LLVMGetNamedFunction(whole, name.as_ptr())));
        }
        ensure!(LLVMLinkModules2(unit, whole) == 0, "cannot link a unit");
        Ok(Unit { names: names.to_vec(), bitcode: write(unit) })
    }
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: LLVM copies the bytes.
    unsafe { LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr()) }
}

/// # Safety
/// The module lives, and keeps its functions, as long as the iterator.
unsafe fn definitions(module: LLVMModuleRef) -> impl Iterator<Item = LLVMValueRef> {
    let present = |function: LLVMValueRef| (!function.is_null()).then_some(function);
    // SAFETY: the caller keeps the functions alive.
    unsafe {
        iter::successors(present(LLVMGetFirstFunction(module)), move |&function| present(LLVMGetNextFunction(function)))
            .filter(|&function| LLVMIsDeclaration(function) == 0)
    }
}

/// # Safety
/// The module is alive.
unsafe fn write(module: LLVMModuleRef) -> Vec<u8> {
    // SAFETY: the buffer is copied before it is freed.
    unsafe {
        let buffer = LLVMWriteBitcodeToMemoryBuffer(module);
        let bytes = slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}
