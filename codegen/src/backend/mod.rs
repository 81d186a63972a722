//! The two back ends, which choose instructions for the same lowered IR and give the same results.

pub mod cranelift;
pub mod llvm;
pub mod object;
