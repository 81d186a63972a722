//! Keeps division and square roots exact where the back ends must not estimate them.
//!
//! Translation makes approximate operations of those that have LLVM's flag `arcp`. Relaxed math sets it, and so do the
//! library's `native_` and `half_` functions. This pass takes it off again in a function that asks for correct rounding,
//! and under a profile, whose errors depend on the operands alone.
//!
//! Needs: the last inlining done. Cost: one walk.

use super::attributes::CORRECT_DIVIDE_SQRT;
use crate::llvm::{Module, Value};

pub fn restrict(module: &Module, is_inexact: bool) {
    for function in module.definitions().filter(|function| is_inexact || function.has_flag(CORRECT_DIVIDE_SQRT)) {
        function.instructions().filter(|instruction| instruction.may_be_estimated()).for_each(Value::make_exact);
    }
}
