//! Gathers a program's constructors and destructors into two kernels, which the runtime runs once each.

use clift_frontend::Signature;

use super::linkage;
use crate::error::{CompileError, Result};
use crate::llvm::text::{TARGET, quoted};
use crate::llvm::{Module, Opcode, Value, ValueKind};

/// Needs: a whole program.
pub fn gather(module: &Module) -> Result<()> {
    let mut kernels = String::new();
    for (list, kernel) in
        [("llvm.global_ctors", Signature::CONSTRUCTORS), ("llvm.global_dtors", Signature::DESTRUCTORS)]
    {
        let Some(list) = module.variables().find(|variable| variable.name() == list) else { continue };
        let mut functions = by_priority(list);
        list.delete_variable();
        if kernel == Signature::DESTRUCTORS {
            functions.reverse();
        }
        let mut calls = String::new();
        for (index, function) in functions.into_iter().enumerate() {
            function.export_as(&format!("{kernel}.{index}"));
            let name = quoted(&function.name());
            kernels += &format!("declare spir_func void @{name}()\n");
            calls += &format!("call spir_func void @{name}()\n");
        }
        kernels += &format!("define spir_kernel void @\"{kernel}\"() {{\n{calls}ret void\n}}\n");
    }
    if !kernels.is_empty() {
        let kernels =
            module.context.assemble(&format!("{TARGET}{kernels}")).map_err(|it| CompileError::new(it.reason))?;
        module.link(kernels).map_err(CompileError::new)?;
        linkage::internalize(module);
    }
    Ok(())
}

fn by_priority(list: Value) -> Vec<Value> {
    let Some(entries) = list.initializer() else { return Vec::new() };
    let mut entries: Vec<_> =
        (0..entries.ty().member_count().unwrap_or(0)).map(|index| entries.member(index)).collect();
    entries.sort_by_key(|entry| entry.member(0).as_signed());
    let functions = entries.into_iter().map(|entry| entry.member(1));
    functions.filter(|function| function.kind() == ValueKind::LLVMFunctionValueKind).collect()
}

/// C++ for OpenCL makes the destructors of program-scope objects optional, and clang registers them without their
/// objects. This drops them, and gives true if there were any.
pub fn drop_object_destructors(module: &Module) -> bool {
    let Some(register) = module.function("__cxa_atexit") else { return false };
    let calls: Vec<_> =
        register.users().filter(|user| user.is(Opcode::LLVMCall) && user.users().next().is_none()).collect();
    calls.iter().for_each(|call| call.erase());
    !calls.is_empty()
}
