//! Tools for reading and changing functions in SSA form, which analyses and passes share.

pub mod copy;
pub mod edit;
pub mod evaluate;
pub mod lanes;
pub mod variable;
