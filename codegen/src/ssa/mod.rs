//! Tools for reading and changing functions in SSA form, which analyses and passes share.

pub mod edit;
pub mod variable;
