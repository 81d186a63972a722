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

/// The metadata on an atomic instruction that came from SPIR-V. It holds a `memory_order`, a `memory_scope`, and whether
/// the instruction may stand for an atomic of OpenCL C 1.x.
pub const ATOMIC_REQUEST: &str = "clift.request";
