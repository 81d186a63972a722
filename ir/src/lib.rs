//! Clift's kernel IR: small, typed SSA that describes one work-item.
//!
//! Every value is a scalar, and there is no lane count. Every operation has a result for all operands, so the two back
//! ends cannot disagree. `docs/ir.md` shows the text form.

#![forbid(unsafe_code)]

mod builder;
mod cfg;
pub mod debug;
mod dominators;
mod entities;
mod function;
mod memory;
mod module;
mod op;
mod operators;
mod query;
mod spelled;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use entities::{Block, File, Func, Global, Location, Scope, Slot, SourceType, Value};
pub use function::{BlockData, Function, Inst, SlotData, Terminator};
pub use memory::{Access, Address, Index, Space};
pub use module::{GlobalData, Module, Relocation};
pub use op::Op;
pub use operators::{AtomicOp, BinaryOp, Cast, Compare, UnaryOp};
pub use query::Query;
pub use text::ParseError;
pub use types::Type;
pub use verify::{VerifyError, verify, verify_function};
