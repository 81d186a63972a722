//! Starts the user's private variables with junk, where LLVM would pick whatever value suits it for one that is never set.
//!
//! The optimizer removes the junk from each variable that is plainly set before it is read.
//!
//! Needs: variables not yet promoted, and the library not yet linked. Cost: one walk of each entry block.

use clift_device::JUNK_WORD;

use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value};

/// The most scalars in a variable that gets stores of its own. A larger one stays in memory, which the code generator
/// fills with junk for each task.
const MOST_SCALARS: u64 = 256;

/// If `is_checked`, variables that are pointers are left alone: junk would hide from the checks what they point into.
pub fn run(module: &Module, is_checked: bool) {
    for function in module.definitions() {
        let mut unset = Vec::new();
        for instruction in function.entry().instructions().collect::<Vec<_>>() {
            if !instruction.is(Opcode::LLVMAlloca) {
                unset.drain(..).for_each(|variable| store_junk(module, variable, instruction));
                continue;
            }
            let ty = instruction.allocated_type();
            let is_checked_pointer = is_checked && matches!(ty.shape(), Shape::Pointer(_));
            let is_small = scalar_count(ty).is_some_and(|count| (1..=MOST_SCALARS).contains(&count));
            if is_small && !is_checked_pointer && instruction.operand(0).as_signed() == Some(1) {
                unset.push(instruction);
            }
        }
    }
}

/// Nothing if the type holds something that has no junk, such as an image.
fn scalar_count(ty: Type) -> Option<u64> {
    match ty.shape() {
        Shape::Int(_) | Shape::Half | Shape::Float | Shape::Double | Shape::Pointer(_) => Some(1),
        Shape::Vector(_, lanes) => Some(lanes.into()),
        Shape::Array(element, count) => scalar_count(element)?.checked_mul(count),
        Shape::Struct(count) => {
            (0..count).try_fold(0, |sum: u64, index| sum.checked_add(scalar_count(ty.member(index.into()))?))
        }
        Shape::Void | Shape::Opaque | Shape::Other => None,
    }
}

fn store_junk(module: &Module, variable: Value, before: Value) {
    let builder = Builder::before(module, before);
    builder.store_aligned(junk(module, &builder, variable.allocated_type()), variable, variable.alignment());
}

/// A constant of a type that `scalar_count` accepts.
pub fn junk(module: &Module, builder: &Builder, ty: Type) -> Value {
    let word = u64::from(JUNK_WORD) << 32 | u64::from(JUNK_WORD);
    let number = |width: u32| {
        let bits = builder.resize(module.context.int(64).int(word), module.context.int(width), false);
        builder.cast(Opcode::LLVMBitCast, bits, ty)
    };
    match ty.shape() {
        Shape::Int(width) => number(width),
        Shape::Half => number(16),
        Shape::Float => number(32),
        Shape::Double => number(64),
        Shape::Pointer(_) => ty.address(word),
        _ if scalar_count(ty) == Some(0) => builder.join(ty, &[]),
        _ => {
            let members = (0..ty.member_count().unwrap_or(0)).map(|index| junk(module, builder, ty.member(index)));
            builder.join(ty, &members.collect::<Vec<_>>())
        }
    }
}
