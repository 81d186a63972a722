//! Rids blocks of their function pointers, which the kernel IR lacks, and mends comparisons of queues and events.
//!
//! A block's literal points to its function, but clang always calls that directly, so null serves. A block that is
//! enqueued also gets a kernel, whose address becomes its number among such kernels, from one.

use clift_abi::HostFunctionName;

use super::attributes::DEBUG;
use crate::kernels::{has_uniform_groups, is_block};
use crate::llvm::{Builder, Linkage, Module, Opcode, Shape, Value};

/// The part of `linkage::make_linkable` for languages that have device queues.
pub fn make_linkable(module: &Module, debug: bool) {
    let uniform = module.definitions().any(|function| function.is_kernel() && has_uniform_groups(function));
    for function in module.definitions() {
        if debug {
            function.set_flag(DEBUG);
        }
        if is_block(function) {
            // Blocks in static functions of two files may have one name.
            function.set_linkage(Linkage::LLVMInternalLinkage);
            if uniform {
                function.set_flag("uniform-work-group-size");
            }
        }
        let comparisons: Vec<_> = function.instructions().filter(|&it| compares_objects(it)).collect();
        comparisons.into_iter().for_each(|comparison| compare_words(module, comparison));
    }
}

fn compares_objects(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMICmp) && instruction.operand(0).ty().shape() == Shape::Opaque
}

/// Clang compares opaque objects themselves, which is not valid in LLVM.
fn compare_words(module: &Module, comparison: Value) {
    let ty = comparison.operand(0).ty();
    let word = module.declare(&format!("_Z12__clift_word_{ty}"), module.context.int(64).function(&[ty]));
    for index in 0..2 {
        comparison.set_operand(index, Builder::before(module, comparison).call(word, &[comparison.operand(index)]));
    }
}

/// Whether any part of the program was compiled with `-g`.
pub fn wants_detailed_errors(module: &Module) -> bool {
    module.definitions().any(|function| function.has_flag(DEBUG))
}

/// Whether a lowered program calls any builtin for device queues.
pub fn uses_device_queues(module: &Module) -> bool {
    let mut host_functions = HostFunctionName::ALL.iter().filter(|name| name.uses_device_queues());
    host_functions.any(|name| module.function(name.symbol()).is_some())
}

pub(super) fn run(module: &Module) {
    let mut count = 0;
    for function in module.definitions() {
        if is_block(function) {
            count += 1;
            function.set_linkage(Linkage::LLVMExternalLinkage);
            function.replace_uses(function.ty().address(count));
        } else if !function.is_kernel() && function.name().contains("_block_invoke") {
            let calls: Vec<_> = function.users().filter(|user| user.callee() == Some(function)).collect();
            function.replace_uses(function.ty().address(0));
            calls.into_iter().for_each(|call| call.set_callee(function));
        }
    }
}
