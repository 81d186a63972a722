//! Describes machine code to debuggers and profilers: its functions, lines, unwind tables and variables.

mod description;
mod dwarf;
mod dwarf_types;
mod facts;
mod unwind;

pub use description::{CodeDescription, CodeListener, CodeRole};
pub use dwarf::{Dialect, FileMap};
pub use facts::SourceFacts;
pub use unwind::UnwindLayout;
