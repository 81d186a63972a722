//! Specializes a kernel on what is known of its launches: samplers, image formats and the CPU.
//!
//! Needs: nothing; it is run again after each round of inlining. Leaves: a key that is no constant as a load, once
//! [`load_keys`] has run. Cost: one walk.

use clift_ir::{Cast, Function, Op, Query, Space, Type};

use crate::ssa::edit::rewrite;

/// What code may assume of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    Free,
    /// The argument's word is an offset into the group's local memory.
    Local,
    /// The argument is this word.
    Fixed(u64),
    /// The argument points to a descriptor whose first word is this.
    Key(u64),
}

/// Replaces fixed arguments, and the keys of described ones.
pub fn bind_arguments(kernel: &mut Function, bindings: &[Binding]) {
    let mut fixed = Vec::new();
    for (index, binding) in bindings.iter().enumerate() {
        if let Binding::Fixed(bits) = *binding {
            fixed.push((kernel.param(index), kernel.constant(kernel.params[index], bits)));
        }
    }
    let resolve = |used| fixed.iter().find(|entry| entry.0 == used).map_or(used, |entry| entry.1);
    kernel.blocks.values_mut().for_each(|block| block.end.map_operands(resolve));
    rewrite(kernel, |b, value| {
        b.function.insts[value].map_uses(resolve);
        let Op::Key(mut descriptor) = *b.function.op(value) else { return None };
        // The library holds a descriptor as a word, and the casts of a body just inlined are not folded yet.
        while let Op::Cast(Cast::Bits, inner) = *b.function.op(descriptor) {
            descriptor = inner;
        }
        let Op::Param(index) = *b.function.op(descriptor) else { return None };
        let Binding::Key(key) = bindings[index as usize] else { return None };
        Some(b.function.constant(Type::I64, key))
    });
}

pub fn bind_target(function: &mut Function, has_fma: bool, sub_group_size: u32) {
    rewrite(function, |b, value| match b.function.op(value) {
        Op::Query(Query::HasFma, _) => Some(b.int(Type::I64, has_fma.into())),
        Op::Query(Query::SubGroupSize, _) => Some(b.int(Type::I64, sub_group_size.into())),
        _ => None,
    });
}

pub fn load_keys(function: &mut Function) {
    rewrite(function, |b, value| match *b.function.op(value) {
        Op::Key(descriptor) => Some(b.load(Type::I64, descriptor, Space::Constant)),
        _ => None,
    });
}
