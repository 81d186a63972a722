//! The text form of the IR.

mod parse;
mod print;

pub use parse::ParseError;
