//! Computes the marks of a builtin's result. For most, a lane is undefined if that lane of any argument is.

use super::Follower;
use super::marks::Marks;
use crate::llvm::{Opcode, Value};
use crate::mangle::{self, Param};
use crate::passes::check::access::bits_type;
use crate::passes::check::checker::call_library;
use crate::passes::check::intent::builtin_name;

/// For a builtin that only moves values between lanes or work-items, how many of its first arguments those are.
fn moved_arguments(name: &str) -> Option<usize> {
    match name {
        "select" | "bitselect" | "shuffle2" | "intel_sub_group_shuffle_up" | "intel_sub_group_shuffle_down" => Some(2),
        _ => ["shuffle", "broadcast", "group_rotate", "clustered_rotate"]
            .iter()
            .any(|word| name.contains(word))
            .then_some(1),
    }
}

impl Follower<'_, '_> {
    pub(super) fn of_builtin(&self, at: &Marks, call: Value) -> Value {
        let name = call.callee().and_then(builtin_name).unwrap_or_default();
        let special = match moved_arguments(&name) {
            Some(count) => self.of_move(at, call, count),
            None if name == "cross" => Some(self.of_cross(at, call)),
            None => self.of_fold(at, call, &name),
        };
        special.unwrap_or_else(|| self.of_any(at, call, call.arguments()))
    }

    /// Has the builtin move the marks as it moves the values.
    fn of_move(&self, at: &Marks, call: Value, count: usize) -> Option<Value> {
        let builder = &at.builder;
        let mut arguments: Vec<_> = call.arguments().collect();
        for argument in &mut arguments[..count] {
            let marks = at.spread(self.of_or_zero(at, *argument), bits_type(at.module, argument.ty())?);
            *argument = builder.cast(Opcode::LLVMBitCast, marks, argument.ty());
        }
        let bits = bits_type(at.module, call.ty())?;
        let moved = builder.cast(Opcode::LLVMBitCast, builder.call(call.callee()?, &arguments), bits);
        Some(at.join(at.convert(moved, at.type_for(call.ty())), self.of_any(at, call, call.arguments().skip(count))))
    }

    /// A fourth component is ignored, and is zero in the result.
    fn of_cross(&self, at: &Marks, call: Value) -> Value {
        let marks = self.of_any(at, call, call.arguments());
        let (element, count) = marks.ty().lanes();
        let any = (0..3).fold(element.zero(), |any, lane| at.join(any, at.builder.lane(marks, lane)));
        at.builder.join(marks.ty(), &[any, any, any, element.zero()][..count as usize])
    }

    /// A reduction or a scan is undefined if a value that goes into it is, so its marks are the greatest of theirs.
    fn of_fold(&self, at: &Marks, call: Value, name: &str) -> Option<Value> {
        let folds = ["_reduce_", "_scan_"].iter().any(|word| name.contains(word)) && call.argument_count() == 1;
        let (stem, _) = name.rsplit_once('_').filter(|_| folds)?;
        let greatest = mangle::mangle(&format!("{stem}_max"), &[Param::Scalar("j")]);
        clift_builtins::unit(&greatest)?;
        let word = at.word(self.of(call.operand(0))?);
        Some(at.convert(call_library(at.module, call, &greatest, word.ty(), &[word]), at.type_for(call.ty())))
    }
}
