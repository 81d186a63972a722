//! Readies a module for linking with others, and for being a whole program.

use clift_frontend::CompileOptions;

use super::attributes::{CORRECT_DIVIDE_SQRT, FLUSHES_DENORMALS, RELAXED_MATH, UNOPTIMIZED};
use super::blocks;
use crate::llvm::{Linkage, Module};

/// Makes a fresh module stand on its own, so that it can be saved and linked without its options.
pub fn make_linkable(module: &Module, options: &CompileOptions) {
    if !options.language.is_before_2_0() {
        blocks::make_linkable(module, options.debug);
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
        if options.flushes_denormals {
            function.set_flag(FLUSHES_DENORMALS);
        }
        if options.correct_divide_sqrt {
            function.set_flag(CORRECT_DIVIDE_SQRT);
        }
    }
}

/// Drops aliases and the functions that no kernel reaches, from a program that nothing more will be linked with.
pub fn internalize(module: &Module) {
    for (alias, target) in module.aliases() {
        alias.replace_uses(target);
        alias.set_linkage(Linkage::LLVMInternalLinkage);
    }
    let helpers = module.definitions().filter(|function| !function.is_kernel());
    helpers.for_each(|function| function.set_linkage(Linkage::LLVMInternalLinkage));
    module.remove_unused();
}
