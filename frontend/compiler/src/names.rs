//! The names that functions have in the source.

use crate::llvm::Value;
use crate::mangle;

/// What clang puts before a kernel's name, for the function that holds its body.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// What code calls to add to a counter of coverage. `coverage/take.cpp` makes the calls.
pub const COUNT: &str = "__clift_coverage.count";

/// A function's name as the source has it.
pub fn source_name(function: Value) -> String {
    let name = function.name();
    mangle::split(&name).map_or(name.trim_start_matches(KERNEL_BODY), |(name, _)| name).into()
}
