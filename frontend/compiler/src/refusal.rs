//! Says, in the words of the source language, why a kernel cannot be compiled.

use crate::error::{CompileError, Result};
use crate::llvm::{Module, Opcode, Shape, Type, Value, ValueKind};
use crate::names::source_name;

pub fn unsupported(what: impl std::fmt::Display) -> CompileError {
    CompileError::new(format!("a kernel cannot use {what}"))
}

/// For an instruction or a constant that translation has no form for.
pub fn unsupported_value(value: Value) -> CompileError {
    unsupported(match (value.kind(), value.opcode()) {
        _ if let Some(callee) = value.callee().filter(|callee| callee.is_intrinsic()) => builtin(callee),
        (ValueKind::LLVMBlockAddressValueKind, _) | (_, Some(Opcode::LLVMIndirectBr)) => {
            "the address of a label".into()
        }
        (ValueKind::LLVMInlineAsmValueKind, _) | (_, Some(Opcode::LLVMCallBr)) => "inline assembly".into(),
        (_, Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)) => "this atomic operation".into(),
        (_, Some(Opcode::LLVMVAArg)) => "variable arguments".into(),
        (ValueKind::LLVMInstructionValueKind, _) => format!("the operation `{}`", value.opcode_name()),
        (ValueKind::LLVMConstantExprValueKind, _) => format!("the operation `{}` in a constant", value.opcode_name()),
        _ if value.name().is_empty() => "a constant of this kind".into(),
        _ => format!("the address of `{}`", source_name(value)),
    })
}

pub fn unsupported_type(ty: Type) -> CompileError {
    unsupported(match ty.shape() {
        Shape::Vector(..) => "a vector of pointers",
        _ if ty.is_long_double() => "`long double`",
        _ => "a value of this type",
    })
}

/// Clang's builtins mostly have the names of the intrinsics that they become.
fn builtin(intrinsic: Value) -> String {
    format!("the compiler builtin `{}`", intrinsic.intrinsic_stem().replace('.', "_"))
}

/// Refuses a source that clang accepted and then made invalid code of, which would crash the optimizer.
///
/// That happens to some builtins that clang shares with C, since `long long` has 128 bits in OpenCL C.
pub fn refuse_invalid_code(module: &Module) -> Result<()> {
    for function in module.definitions() {
        let complaints = function.complaints();
        if complaints.is_empty() {
            continue;
        }
        let Some(instruction) = function.quoted_instruction(&complaints) else {
            let failure = CompileError::new(format!("clang cannot compile `{}`", source_name(function)));
            return Err(failure.in_function(function));
        };
        let mut callees = [instruction].into_iter().chain(instruction.operands()).filter_map(Value::callee);
        let what = callees.find(|callee| callee.is_intrinsic()).map_or("this expression".into(), builtin);
        return Err(CompileError::new(format!("clang cannot compile {what}")).at(instruction));
    }
    Ok(())
}
