//! The names that functions have in the source.

use crate::llvm::Value;
use crate::mangle;

/// What clang puts before a kernel's name, for the function that holds its body.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// A function's name as the source has it.
pub fn source_name(function: Value) -> String {
    let name = function.name();
    mangle::split(&name).map_or(name.trim_start_matches(KERNEL_BODY), |(name, _)| name).into()
}
