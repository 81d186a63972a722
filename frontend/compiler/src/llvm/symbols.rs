//! Changes to a module's symbols, for code that comes from other compilers or runs outside kernels.

use std::ffi::CString;
use std::ptr::null_mut;

use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::{Linkage, Module, Opcode, Value, borrowed, chain};

unsafe extern "C" {
    fn clift_read_reachable(module: LLVMModuleRef, roots: *const LLVMValueRef, root_count: usize) -> LLVMErrorRef;
    fn clift_take_body(taker: LLVMValueRef, giver: LLVMValueRef);
}

impl Module<'_> {
    /// Of a module that was only opened, keeps these functions and all that they use.
    pub fn read_reachable(&self, roots: &[Value]) -> Result<(), String> {
        let roots: Vec<_> = roots.iter().map(|root| root.0).collect();
        let error = llvm!(clift_read_reachable(self.raw, roots.as_ptr(), roots.len()));
        if error.is_null() {
            return Ok(());
        }
        let message = llvm!(LLVMGetErrorMessage(error));
        let reason = llvm!(std::ffi::CStr::from_ptr(message)).to_string_lossy().into();
        llvm!(LLVMDisposeErrorMessage(message));
        Err(reason)
    }

    /// Each second name, with what it stands for.
    pub fn aliases(&self) -> impl Iterator<Item = (Value, Value)> + use<> {
        let all = chain(llvm!(LLVMGetFirstGlobalAlias(self.raw)), LLVMGetNextGlobalAlias);
        all.map(|alias| (Value(alias), Value(llvm!(LLVMAliasGetAliasee(alias)))))
    }

    pub fn triple(&self) -> String {
        llvm!(std::ffi::CStr::from_ptr(LLVMGetTarget(self.raw))).to_string_lossy().into()
    }

    /// Takes the triple and the data layout of another module.
    pub fn retarget(&self, like: &Self) {
        llvm!(LLVMSetTarget(self.raw, LLVMGetTarget(like.raw)));
        llvm!(LLVMSetDataLayout(self.raw, LLVMGetDataLayoutStr(like.raw)));
    }

    /// The nodes of a module's named metadata.
    pub fn metadata(&self, name: &str) -> Vec<Value> {
        let name = CString::new(name).expect("a name of metadata holds no null byte");
        let mut nodes = vec![null_mut(); llvm!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr())) as usize];
        llvm!(LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr()));
        nodes.into_iter().map(Value).collect()
    }
}

impl Value {
    /// The operands of a node of metadata, but for those that are null. Anything else has none.
    pub fn node_operands(self) -> Vec<Self> {
        if llvm!(LLVMIsAMDNode(self.0)).is_null() {
            return Vec::new();
        }
        self.operands().filter(|operand| !operand.0.is_null()).collect()
    }

    /// The text of an operand of metadata, if it is a string.
    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        (!start.is_null()).then(|| String::from_utf8_lossy(borrowed(start, length as usize)).into())
    }

    /// Makes a function one that another module can call by this name, with the `spir_func` convention.
    pub fn export_as(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
        self.set_linkage(Linkage::LLVMExternalLinkage);
        self.make_callable();
    }

    /// Gives a function and the calls to it the `spir_func` convention.
    pub fn make_callable(self) {
        let convention = LLVMSPIRFUNCCallConv as u32;
        llvm!(LLVMSetFunctionCallConv(self.0, convention));
        let calls = self.users().filter(|user| user.is(Opcode::LLVMCall));
        calls.for_each(|call| call.set_calling_convention(convention));
    }

    /// Replaces a function's body by that of another of its type, which nothing else uses, and deletes that one.
    pub fn take_body(self, giver: Self) {
        llvm!(clift_take_body(self.0, giver.0));
    }

    pub fn delete_variable(self) {
        llvm!(LLVMDeleteGlobal(self.0));
    }
}
