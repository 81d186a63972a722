//! Tells whether two accesses compute their offsets in the same way. No optimizer has merged their arithmetic yet.

use crate::llvm::{Opcode, Value, ValueKind};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::intent::builtin_name;

/// An estimate of how deeply the arithmetic of an index is nested.
const DEPTH: u32 = 10;

/// If `is_enough_to_look_alike`, two loads of one place count as one value, and so do two phis with the same entries.
pub fn have_like_offsets(one: &LocatedAccess, other: &LocatedAccess, is_enough_to_look_alike: bool) -> bool {
    one.shift == other.shift && are_alike(one.index, other.index, DEPTH, is_enough_to_look_alike)
}

fn are_alike(one: Value, other: Value, depth: u32, is_enough_to_look_alike: bool) -> bool {
    use Opcode::*;
    let is_computed = |value: Value| value.kind() == ValueKind::LLVMInstructionValueKind;
    if one == other || !is_computed(one) || !is_computed(other) || one.opcode() != other.opcode() || depth == 0 {
        return one == other;
    }
    let depends_on_operands = match one.opcode() {
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor) => true,
        Some(LLVMSExt | LLVMZExt | LLVMTrunc) => one.ty() == other.ty(),
        Some(LLVMCall) => {
            one.callee().and_then(builtin_name).is_some_and(|name| name.starts_with("get_") || is_enough_to_look_alike)
        }
        Some(LLVMAlloca) => false,
        _ => is_enough_to_look_alike,
    };
    depends_on_operands
        && one.operand_count() == other.operand_count()
        && one
            .operands()
            .zip(other.operands())
            .all(|(one, other)| are_alike(one, other, depth - 1, is_enough_to_look_alike))
}
