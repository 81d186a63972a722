//! Gives the user's arithmetic no more precision than the specification promises, as a GPU's may have.
//!
//! The errors are ordinary code from `builtins/library/inexact.cl`, so they depend on the operands alone, whichever
//! optimizer or back end computes them.
//!
//! Needs: `prepare`, and the library not yet linked. Cost: one walk.

use super::attributes::{CORRECT_DIVIDE_SQRT, is_builtin};
use super::{library, math};
use crate::llvm::{Builder, Module, Opcode, Value};

/// The functions whose bound leaves room for one more ULP of error. The others, such as `exp`, use most of theirs already.
const WITH_ROOM_TO_ERR: &[&str] = &[
    "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atan2", "atan2pi", "atanh", "atanpi", "cos", "cosh",
    "cospi", "erf", "erfc", "exp10", "expm1", "log", "log10", "log2", "pow", "pown", "powr", "rootn", "sin", "sinh",
    "sinpi", "tan", "tanh", "tanpi", "tgamma",
];
/// The specification sets no bound for `native_` functions. Those of GPUs err by a few ULP.
const NATIVE_DROPPED_BITS: u64 = 2;
/// With the library's own error, this stays within the 8,192 ULP that `half_` functions are allowed.
const HALF_DROPPED_BITS: u64 = 10;

pub fn run(module: &Module) {
    for function in module.definitions() {
        let rounds_correctly = function.has_flag(CORRECT_DIVIDE_SQRT);
        for instruction in function.instructions().collect::<Vec<_>>() {
            if instruction.is_division() {
                give_ones_for_zero_divisor(module, instruction);
            } else if instruction.is(Opcode::LLVMFDiv) && math::is_single(instruction) && !rounds_correctly {
                divide_by_reciprocal(module, instruction);
            } else if let Some(name) = math::called_builtin(instruction) {
                if matches!(&*name, "mul24" | "mad24") {
                    library::redirect(module, instruction, "__clift_inexact_");
                } else if let Some(count) = dropped_bits(&name, rounds_correctly)
                    && math::is_single(instruction)
                {
                    let count = module.context.int(32).int(count);
                    math::pass_result_through(module, instruction, "__clift_drop_bits", &[count]);
                }
            }
        }
    }
}

/// How many of its last bits the `float` result of a builtin loses.
fn dropped_bits(name: &str, rounds_correctly: bool) -> Option<u64> {
    match name {
        "sqrt" | "__clift_relaxed_sqrt" if !rounds_correctly => Some(1),
        _ if WITH_ROOM_TO_ERR.contains(&name) => Some(1),
        _ if name.starts_with("native_") => Some(NATIVE_DROPPED_BITS),
        _ if name.starts_with("half_") => Some(HALF_DROPPED_BITS),
        _ => None,
    }
}

fn divide_by_reciprocal(module: &Module, division: Value) {
    let builder = Builder::before(module, division);
    let operands: Vec<_> = division.operands().collect();
    let quotient = math::call_for_each_lane(module, &builder, "__clift_inexact_divide", division.ty(), &operands);
    division.replace_uses(quotient);
    division.erase();
}

/// Sets every bit of a quotient or remainder whose divisor is zero.
fn give_ones_for_zero_divisor(module: &Module, division: Value) {
    let guarded = division.operand(1);
    // `prepare` guards each divisor that may be zero with a call of `llvm.umax`.
    if guarded.callee().is_none() {
        return;
    }
    let ty = division.ty();
    let builder = Builder::before(module, division.next());
    let is_valid = builder.differs(guarded.operand(0), ty.int(0));
    let ones_if_zero = builder.binary(Opcode::LLVMSub, builder.resize(is_valid, ty, false), ty.int(1));
    let result = builder.binary(Opcode::LLVMOr, division, ones_if_zero);
    division.replace_uses(result);
    result.set_operand(0, division);
}

/// Answers the library's calls of the primitive `__clift_filter_weight`. Needs: the library linked. Leaves: if `is_inexact`,
/// calls to a function that is not linked yet.
pub fn resolve_filter_weights(module: &Module, is_inexact: bool) {
    let Some(primitive) = module.function("__clift_filter_weight") else { return };
    let is_library_call = |user: &Value| user.callee() == Some(primitive) && is_builtin(user.block().function());
    for call in primitive.users().filter(is_library_call).collect::<Vec<_>>() {
        if is_inexact {
            call.set_callee(module.declare("__clift_inexact_filter_weight", call.called_type()));
        } else {
            call.replace_uses(call.operand(0));
            call.erase();
        }
    }
}
