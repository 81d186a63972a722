//! A *marker* is a call whose result stands for the value that a private variable has before it is set.

use crate::llvm::Value;

/// The marker's type follows this in its name.
pub const MARKER_PREFIX: &str = "__clift_unset.";

pub fn is_marker(value: Value) -> bool {
    value.callee().is_some_and(|callee| callee.name().starts_with(MARKER_PREFIX))
}
