//! Finds the rows and members that an access must stay in, inside its object.
//!
//! Clang writes a subscript of an array as a step into the array's type, and arithmetic on a pointer as a step over whole
//! elements. A subscript must lie within its array. A pointer may walk over all rows of an array, but not out of the member
//! of a struct that the array is.

use super::access::CheckedAccess;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Shape, Type, Value, ValueKind};

/// One array that an access must lie in.
pub struct Limit {
    pub fits: Value,
    /// The access's offset in the array, in bytes.
    pub offset: Value,
    pub size: u64,
}

/// One index of a `getelementptr` after its first.
struct Step {
    /// The array or struct that is stepped into.
    whole: Type,
    index: Value,
    part: Type,
}

fn steps(gep: Value) -> Vec<Step> {
    let mut whole = gep.indexed_type();
    let step = |index: Value| {
        let part =
            whole.member(index.as_signed().filter(|_| matches!(whole.shape(), Shape::Struct(_))).unwrap_or(0) as u64);
        Step { whole: std::mem::replace(&mut whole, part), index, part }
    };
    gep.operands().skip(2).map(step).collect()
}

/// The type that a pointer was made to point to, if it plainly comes from a variable or a step.
pub fn pointee(pointer: Value) -> Option<Type> {
    match pointer.opcode() {
        Some(Opcode::LLVMAddrSpaceCast) => pointee(pointer.operand(0)),
        Some(Opcode::LLVMGetElementPtr) => Some(steps(pointer).last().map_or(pointer.indexed_type(), |step| step.part)),
        _ => variable_type(pointer),
    }
}

fn variable_type(pointer: Value) -> Option<Type> {
    match pointer.kind() {
        ValueKind::LLVMGlobalVariableValueKind => Some(pointer.contents_type()),
        _ => pointer.is(Opcode::LLVMAlloca).then(|| pointer.allocated_type()),
    }
}

fn without_casts(pointer: Value) -> Value {
    if pointer.is(Opcode::LLVMAddrSpaceCast) { without_casts(pointer.operand(0)) } else { pointer }
}

/// Whether a step is to a last member of at most one element, which programs declare for an array of any length.
fn is_flexible(step: &Step) -> bool {
    let (Shape::Struct(count), Shape::Array(_, ..=1)) = (step.whole.shape(), step.part.shape()) else { return false };
    let later = step.index.as_signed().map_or(0, |index| index as u64 + 1)..count.into();
    // Clang may add bytes of padding.
    later.map(|index| step.whole.member(index)).all(|ty| leaf(ty).shape() == Shape::Int(8))
}

fn leaf(ty: Type) -> Type {
    if let Shape::Array(element, _) = ty.shape() { leaf(element) } else { ty }
}

/// Whether a type is this element, or an array of it at some depth.
fn holds(ty: Type, element: Type) -> bool {
    ty == element || matches!(ty.shape(), Shape::Array(inner, _) if holds(inner, element))
}

/// Builds the tests of an access before an instruction.
pub fn limits(module: &Module, before: Value, access: &CheckedAccess) -> Vec<Limit> {
    // Only clang's own output keeps each subscript within its array. An optimizer may merge steps.
    if access.instruction.column() == 0 {
        return Vec::new();
    }
    let builder = Builder::before(module, before);
    let long = module.context.int(64);
    let layout = module.layout();
    let scaled =
        |index, ty| builder.binary(Opcode::LLVMMul, builder.resize(index, long, true), long.int(layout.size(ty)));
    let mut limits = Vec::new();
    let mut add = |fits: Value, offset: &dyn Fn() -> Value, array: Type| {
        if fits.as_signed().is_none_or(|truth| truth == 0) {
            limits.push(Limit { fits, offset: offset(), size: layout.size(array) });
        }
    };

    // The walk goes from the access back toward the object. These are the steps that it has passed.
    let mut passed: Vec<(Value, Type)> = Vec::new();
    let mut walked_types = Vec::new();
    let mut gep = without_casts(access.pointer());
    while gep.is(Opcode::LLVMGetElementPtr) && gep.operand_count() > 1 {
        let base = without_casts(gep.operand(0));
        let own_steps = steps(gep);
        let step_to_base = base.is(Opcode::LLVMGetElementPtr).then(|| steps(base).pop()).flatten();
        for (position, step) in own_steps.iter().enumerate().rev() {
            let outer = position.checked_sub(1).map_or(step_to_base.as_ref(), |outer| own_steps.get(outer));
            match (step.whole.shape(), step.part.shape()) {
                (Shape::Array(_, count), _) => {
                    let is_whole_variable = position == 0 && variable_type(base) == Some(step.whole);
                    if walked_types.is_empty() && count > 0 && !is_whole_variable && !outer.is_some_and(is_flexible) {
                        let index = builder.resize(step.index, long, true);
                        let fits = builder.compare(IntPredicate::LLVMIntULT, index, long.int(count));
                        add(fits, &|| scaled(index, step.part), step.whole);
                    }
                    passed.push((step.index, step.part));
                }
                (Shape::Struct(_), part) => {
                    let is_walked = !walked_types.is_empty() && walked_types.iter().all(|&ty| holds(step.part, ty));
                    let room = access.size().and_then(|bytes| layout.size(step.part).checked_sub(bytes));
                    if let (Shape::Array(..), true, false, Some(room)) = (part, is_walked, is_flexible(step), room) {
                        let sum =
                            |sum, &(index, ty): &(Value, Type)| builder.binary(Opcode::LLVMAdd, sum, scaled(index, ty));
                        let offset = passed.iter().fold(long.int(0), sum);
                        add(builder.compare(IntPredicate::LLVMIntULE, offset, long.int(room)), &|| offset, step.part);
                    }
                    let field = step.index.as_signed().unwrap_or(0) as u64;
                    passed.push((long.int(layout.offset(step.whole, field)), module.context.int(8)));
                }
                _ => passed.push((step.index, step.part)),
            }
        }
        if gep.operand(1).as_signed() != Some(0) {
            passed.push((gep.operand(1), gep.indexed_type()));
            walked_types.push(gep.indexed_type());
        }
        gep = base;
    }
    limits
}
