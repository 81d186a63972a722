//! Alias scopes, by which LLVM is told that two accesses never touch the same memory.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, Value};

const DOMAIN: &str = "clift.memory";

impl Context {
    /// Puts a load or store in the scope `own`, and apart from every access in one of the scopes `others`. It keeps the
    /// scopes that inlining gave it.
    pub fn set_alias_scope(&self, access: Value, own: usize, others: impl Iterator<Item = usize>) {
        self.add_scopes(access, "alias.scope", std::iter::once(own));
        self.add_scopes(access, "noalias", others);
    }

    fn add_scopes(&self, access: Value, list: &str, numbers: impl Iterator<Item = usize>) {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.raw(), list.as_ptr().cast(), list.len() as u32));
        let known = llvm!(LLVMGetMetadata(access.0, kind));
        let known = if known.is_null() { Vec::new() } else { Value(known).node_operands() };
        let mut scopes: Vec<_> = known.into_iter().map(|scope| llvm!(LLVMValueAsMetadata(scope.0))).collect();
        let domain = self.metadata_node(&mut [self.metadata_text(DOMAIN)]);
        scopes.extend(numbers.map(|number| self.metadata_node(&mut [self.metadata_text(&number.to_string()), domain])));
        llvm!(LLVMSetMetadata(access.0, kind, LLVMMetadataAsValue(self.raw(), self.metadata_node(&mut scopes))));
    }

    fn metadata_text(&self, text: &str) -> LLVMMetadataRef {
        llvm!(LLVMMDStringInContext2(self.raw(), text.as_ptr().cast(), text.len()))
    }

    fn metadata_node(&self, operands: &mut [LLVMMetadataRef]) -> LLVMMetadataRef {
        llvm!(LLVMMDNodeInContext2(self.raw(), operands.as_mut_ptr(), operands.len()))
    }
}
