//! Clift's kernel IR: small, typed SSA that describes one work-item.
//!
//! Every value is a scalar, and there is no lane count. Every operation has a result for all operands, so two
//! emitters cannot disagree. `docs/ir.md` shows the text form.

mod builder;
mod function;
mod module;
mod op;
mod types;

pub use builder::Builder;
pub use function::{Block, BlockData, Function, Inst, Slot, SlotData, Terminator, Value};
pub use module::{File, Func, Global, GlobalData, Location, Module, Relocation};
pub use op::{Access, Address, AtomicOp, BinaryOp, Cast, Compare, Index, Op, Query, Space, UnaryOp};
pub use types::Type;
