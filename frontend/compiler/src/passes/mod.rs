//! Takes clang's raw output to LLVM IR that is ready to be translated.

pub mod blocks;
mod calls;
mod check;
mod combine;
mod inline;
mod library;
mod math;
mod optimize;
mod prepare;

use clift_frontend::checks::{CheckLevel, Tables};
use clift_frontend::protocol::CompileOptions;
pub use library::{KERNEL_BODY, source_name};

use crate::job::Result;
use crate::llvm::{Linkage, Module, Opcode, Value};

/// String attributes of the user's functions. They are part of the binary format.
const UNOPTIMIZED: &str = "clift-unoptimized";
const RELAXED_MATH: &str = "clift-relaxed-math";

/// Makes a fresh module stand on its own, so that it can be saved and linked without its options.
pub fn seal(module: &Module, options: &CompileOptions) {
    if !options.standard.starts_with("CL1") {
        blocks::seal(module, options.debug);
    }
    for function in module.definitions() {
        // C leaves the body of a plain `inline` function to another file, but OpenCL programs never have one.
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
        if options.unoptimized {
            function.set_flag(UNOPTIMIZED);
        }
        if options.relaxed_math {
            function.set_flag(RELAXED_MATH);
        }
    }
}

/// Drops aliases and the functions that no kernel reaches, from a program that nothing more will be linked with.
pub fn close(module: &Module) {
    for (alias, target) in module.aliases() {
        alias.replace_uses(target);
        alias.set_linkage(Linkage::LLVMInternalLinkage);
    }
    let helpers = module.definitions().filter(|function| !function.is_kernel());
    helpers.for_each(|function| function.set_linkage(Linkage::LLVMInternalLinkage));
    module.remove_unused();
}

/// Needs: a closed program, unoptimized. Leaves: its kernels and what they call, builtins included, with reducible
/// control flow and no `switch`.
pub fn lower(module: &Module, checks: CheckLevel) -> Result<Option<Tables>> {
    blocks::run(module);
    prepare::run(module);
    library::link(module)?;
    let tables = (checks != CheckLevel::Off).then(|| check::instrument(module, checks)).transpose()?;
    if tables.is_some() {
        library::link(module)?;
    }
    let order = calls::bottom_up(module)?;
    calls::mark_convergence(&order);
    optimize::run(module, &order);
    module.remove_unused();
    Ok(tables)
}

/// True for what came from the builtin library, which is optimized already.
fn is_builtin(function: Value) -> bool {
    !function.has_flag(prepare::FROM_USER)
}

fn variables(function: Value) -> impl Iterator<Item = Value> {
    function.entry().instructions().filter(|instruction| instruction.is(Opcode::LLVMAlloca))
}

fn is_division(instruction: Value) -> bool {
    use crate::llvm::Opcode::*;
    matches!(instruction.opcode(), Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem))
}
