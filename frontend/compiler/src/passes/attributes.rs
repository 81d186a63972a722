//! The string attributes that Clift gives to the user's functions.

use crate::llvm::Value;

// These five carry build options, and are part of the binary format.
pub const UNOPTIMIZED: &str = "clift-unoptimized";
pub const RELAXED_MATH: &str = "clift-relaxed-math";
pub const FLUSHES_DENORMALS: &str = "clift-flushes-denormals";
pub const CORRECT_DIVIDE_SQRT: &str = "clift-correct-divide-sqrt";
pub const DEBUG: &str = "clift-debug";

/// Marks the functions that were there before the builtin library was linked.
pub const FROM_USER: &str = "clift-user";

/// True for what came from the builtin library, which is optimized already.
pub fn is_builtin(function: Value) -> bool {
    !function.has_flag(FROM_USER)
}
