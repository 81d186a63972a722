//! `-cl-denorms-are-zero`: makes zeros of the `float` denormals that the user's arithmetic takes or gives.
//!
//! The flush is ordinary code. The CPU's own flush mode would cost nothing, but it would reach `double` and the inside of
//! the library, and results would depend on which operations each optimizer folds away. Loads, stores and casts of bits
//! keep denormals.
//!
//! Needs: `prepare`, and the library not yet linked. Cost: a few walks.

use rustc_hash::FxHashSet;

use super::attributes::FLUSHES_DENORMALS;
use super::math;
use crate::llvm::{Builder, Module, Opcode, Value, ValueKind};

const FLUSH: &str = "__clift_flush_denormal";

/// The builtins and intrinsics that only move a number or work on its bits, by the start of their names.
const KEEPING_DENORMALS: &[&str] = &[
    "atom",
    "bitselect",
    "copysign",
    "fabs",
    "intel_sub_group_",
    "nextafter",
    "read_image",
    "select",
    "shuffle",
    "sub_group_",
    "vload",
    "vstore",
    "work_group_",
    "write_image",
];

pub fn run(module: &Module) {
    for function in module.definitions().filter(|function| function.has_flag(FLUSHES_DENORMALS)) {
        // A result that is flushed once can then be followed to its uses.
        function.run_passes(c"mem2reg");
        let operations: Vec<_> = function.instructions().filter(|&instruction| is_arithmetic(instruction)).collect();
        let flushed = flushed_values(function, &operations);
        for &operation in &operations {
            flush_operands(module, operation, &flushed);
        }
        for operation in operations.into_iter().filter(|&operation| math::is_single(operation)) {
            math::pass_result_through(module, operation, FLUSH, &[]);
        }
    }
}

fn is_arithmetic(instruction: Value) -> bool {
    use Opcode::*;
    match math::called_builtin(instruction) {
        Some(name) => !KEEPING_DENORMALS.iter().any(|start| name.starts_with(start)),
        None => {
            matches!(
                instruction.opcode(),
                Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFCmp | LLVMFPExt | LLVMFPTrunc)
            )
        }
    }
}

/// The instructions whose results hold no denormal once the operations are flushed: those, and the phis that merge only
/// such results.
fn flushed_values(function: Value, operations: &[Value]) -> FxHashSet<Value> {
    let is_phi = |instruction: &Value| instruction.is(Opcode::LLVMPHI);
    let mut doubtful: Vec<_> = function.instructions().filter(is_phi).collect();
    let mut flushed: FxHashSet<_> = operations.iter().chain(&doubtful).copied().collect();
    while let Some(phi) = doubtful.pop() {
        if phi.operands().any(|input| may_be_denormal(input, &flushed)) && flushed.remove(&phi) {
            doubtful.extend(phi.users().filter(is_phi));
        }
    }
    flushed
}

fn may_be_denormal(value: Value, flushed: &FxHashSet<Value>) -> bool {
    if !math::is_single(value) || value.is_blank() {
        return false;
    }
    if value.kind() == ValueKind::LLVMConstantFPValueKind && value.ty().member_count().is_none() {
        return f32::from_bits(value.word(0) as u32).is_subnormal();
    }
    !flushed.contains(&value)
}

fn flush_operands(module: &Module, operation: Value, flushed: &FxHashSet<Value>) {
    let builder = Builder::before(module, operation);
    for (index, operand) in operation.operands().enumerate() {
        if may_be_denormal(operand, flushed) {
            operation.set_operand(index, math::call_for_each_lane(module, &builder, FLUSH, operand.ty(), &[operand]));
        }
    }
}
