//! LLVM's back end for this machine's architecture.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use super::{Context, Module, borrowed, set_option, take_message};

cfg_select! {
    target_arch = "x86_64" => {
        const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
        const CPU: &CStr = c"x86-64";
        const INITIALIZERS: [unsafe extern "C" fn(); 4] =
            [LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter];
    }
    target_arch = "aarch64" => {
        const TRIPLE: &CStr = c"aarch64-unknown-linux-gnu";
        const CPU: &CStr = c"generic";
        const INITIALIZERS: [unsafe extern "C" fn(); 4] = [
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter,
        ];
    }
}

impl Context {
    /// Reads and verifies the text form. Its names matter, so they are kept from here on.
    pub fn parse_assembly(&self, assembly: &str) -> Result<Module<'_>, String> {
        llvm!(LLVMContextSetDiscardValueNames(self.raw(), 0));
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(assembly.as_ptr().cast(), assembly.len(), c"ir".as_ptr()));
        let mut raw = null_mut();
        let mut message = null_mut();
        let failed = llvm!(LLVMParseIRInContext2(self.raw(), buffer, &mut raw, &mut message));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed != 0 {
            return Err(take_message(message));
        }
        let module = llvm!(self.adopt(raw));
        module.verify()?;
        Ok(module)
    }
}

impl Module<'_> {
    /// A position-independent ELF object. The functions' attributes name the instruction set.
    pub fn object_code(&self, passes: &str) -> Result<Vec<u8>, String> {
        for initialize in INITIALIZERS {
            llvm!(initialize());
        }
        // The search for the best induction variables takes a quarter of the time for a large block.
        set_option(c"lsr-complexity-limit", c"256");
        let mut target = null_mut();
        let mut message = null_mut();
        let mut buffer = null_mut();
        if llvm!(LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let level = LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault;
        let model = LLVMCodeModel::LLVMCodeModelSmall;
        let cpu = CPU.as_ptr();
        let features = c"".as_ptr();
        let mode = LLVMRelocMode::LLVMRelocPIC;
        let machine = llvm!(LLVMCreateTargetMachine(target, TRIPLE.as_ptr(), cpu, features, level, mode, model));
        llvm!(LLVMSetTarget(self.raw, TRIPLE.as_ptr()));
        let layout = llvm!(LLVMCreateTargetDataLayout(machine));
        llvm!(LLVMSetModuleDataLayout(self.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
        if !passes.is_empty() {
            let passes = CString::new(passes).unwrap_or_default();
            let options = llvm!(LLVMCreatePassBuilderOptions());
            llvm!(LLVMConsumeError(LLVMRunPasses(self.raw, passes.as_ptr(), machine, options)));
            llvm!(LLVMDisposePassBuilderOptions(options));
            if cfg!(debug_assertions) {
                self.verify()?;
            }
        }
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        let failed = llvm!(LLVMTargetMachineEmitToMemoryBuffer(machine, self.raw, kind, &mut message, &mut buffer));
        llvm!(LLVMDisposeTargetMachine(machine));
        if failed != 0 {
            return Err(take_message(message));
        }
        let bytes = borrowed(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer))).to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        Ok(bytes)
    }
}
