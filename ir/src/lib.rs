//! Clift's kernel IR: small, typed SSA that describes one work-item.
//!
//! Every value is a scalar, and there is no lane count. Every operation has a result for all operands, so two
//! emitters cannot disagree. `docs/ir.md` shows the text form.

mod builder;
mod cfg;
mod dominators;
mod function;
mod module;
mod op;
mod parse;
mod print;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use function::{Block, BlockData, Function, Inst, Slot, SlotData, Terminator, Value};
pub use module::{File, Func, Global, GlobalData, Location, Module, Relocation};
pub use op::{Access, Address, AtomicOp, BinaryOp, Cast, Compare, Index, Op, Query, Space, UnaryOp};
pub use parse::ParseError;
pub use types::Type;
pub use verify::{VerifyError, verify, verify_function};
