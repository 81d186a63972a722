//! Rewrites the user's code before any optimizer sees it.
//!
//! Leaves: no call to `printf` or to C's math library, and no division that LLVM takes to be undefined.

use clift_abi::HostFunctionName;

use super::attributes::{FROM_USER, RELAXED_MATH};
use super::{library, math};
use crate::llvm::{AttributePlace, Builder, Linkage, Module, Opcode, Shape, Value};
use crate::names::KERNEL_BODY;

pub fn run(module: &Module) {
    let kernels: Vec<_> = module.definitions().filter(|function| function.is_kernel()).collect();
    kernels.into_iter().for_each(|kernel| unwrap_kernel(module, kernel));
    // The user's names then cannot clash with the library's.
    let variables = module.variables().filter(|variable| !variable.is_declaration());
    variables.for_each(|variable| variable.set_linkage(Linkage::LLVMInternalLinkage));

    for function in module.definitions() {
        function.set_flag(FROM_USER);
        function.remove_attribute(AttributePlace::Function, "optnone");
        if function.is_kernel() {
            mark_constant_arguments(function);
        }
        let is_relaxed = function.has_flag(RELAXED_MATH);
        for instruction in function.instructions().collect::<Vec<_>>() {
            if math::lower(module, instruction) {
                continue;
            }
            match instruction.callee().filter(|callee| callee.is_declaration()) {
                Some(callee) if callee.name() == "printf" => lower_printf(module, instruction),
                Some(_) if is_relaxed => library::redirect(module, instruction, "__clift_relaxed_"),
                None if instruction.is_division() => guard_division(module, instruction),
                _ => {}
            }
        }
    }
    if let Some(sampler_from_bits) = module.function("__translate_sampler_initializer") {
        for attribute in ["memory", "nounwind", "willreturn", "speculatable"] {
            sampler_from_bits.add_attribute(AttributePlace::Function, attribute);
        }
    }
}

/// Clang's kernel only calls a function that holds the body. Moving that body spares copying and simplifying it again.
fn unwrap_kernel(module: &Module, kernel: Value) {
    let Some(body) = module.function(&format!("{}{}", KERNEL_BODY, kernel.name())) else { return };
    let takes_structs = (0..kernel.params().count()).any(|index| kernel.by_value(index).is_some());
    let is_only_called_here =
        body.users().map(|user| user.callee().map(|_| user.block().function())).eq([Some(kernel)]);
    if is_only_called_here && !takes_structs && !body.is_declaration() && body.contents_type() == kernel.contents_type()
    {
        kernel.take_body(body);
    }
}

/// A kernel that takes structs only hands them on to its body. Once LLVM knows that they do not change,
/// it reads them in place, and work-items need no copies.
fn mark_constant_arguments(kernel: Value) {
    for (index, param) in kernel.params().enumerate() {
        let copies = |user: Value| {
            user.callee()
                .and_then(|callee| callee.by_value(user.arguments().position(|argument| argument == param)?))
                .is_some()
        };
        if kernel.by_value(index).is_some() && param.users().all(copies) {
            kernel.add_attribute(AttributePlace::Param(index), "noalias");
            kernel.add_attribute(AttributePlace::Param(index), "readonly");
        }
    }
}

/// OpenCL gives `x / 0` some value, where LLVM would delete the path that leads to it. The kernel IR divides by one
/// then too, so translation drops this guard again.
fn guard_division(module: &Module, division: Value) {
    let divisor = division.operand(1);
    if divisor.as_signed().is_none_or(|number| number == 0) {
        let guarded = Builder::before(module, division).intrinsic("llvm.umax", &[divisor, divisor.ty().int(1)]);
        division.set_operand(1, guarded);
    }
}

/// Passes the arguments in an array of 64-bit slots, as `clift_abi::host::Printf` describes.
fn lower_printf(module: &Module, call: Value) {
    let Some(format) = call.arguments().next() else { return };
    let word = module.context.int(64);
    let builder = Builder::before(module, call);
    let mut slots = Vec::new();
    for argument in call.arguments().skip(1) {
        let (element, lanes) = argument.ty().lanes();
        let (cast, to) = match element.shape() {
            Shape::Int(..=64) => (Opcode::LLVMSExt, word),
            Shape::Int(_) => (Opcode::LLVMTrunc, word),
            Shape::Half | Shape::Float => (Opcode::LLVMFPExt, module.context.double()),
            _ => (Opcode::LLVMBitCast, element),
        };
        slots.extend((0..lanes).map(|lane| builder.cast(cast, builder.lane(argument, lane), to)));
    }
    let first = call.block().function().instructions().next().unwrap_or(call);
    let array = Builder::before(module, first).alloca(word.array(slots.len() as u64));
    (0..).zip(&slots).for_each(|(index, &slot)| builder.store(slot, array, index));

    let host = module.declare(HostFunctionName::Printf.symbol(), word.function(&[format.ty(), array.ty(), word]));
    let status = builder.call(host, &[format, array, word.int(slots.len() as u64)]);
    if matches!(call.ty().shape(), Shape::Int(..=64)) {
        call.replace_uses(builder.cast(Opcode::LLVMTrunc, status, call.ty()));
        call.erase();
    }
}
