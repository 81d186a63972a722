//! Commands, as values that are checked and built before any queue sees them.
//!
//! A kind of command is a type that implements [`Work`], with a constructor on [`Command`]. Queues, command buffers,
//! tracing and checking learn all that they need from that trait.

mod acquire;
mod effect;
#[allow(unsafe_code)]
mod guard;
mod host_call;
mod loan;
mod map;
mod names;
mod pixels;
#[allow(unsafe_code)]
mod place;
#[allow(unsafe_code)]
mod transfer;
mod work;

pub use acquire::is_acquire;
pub(crate) use acquire::{foreign_effects, note_foreign_changes};
pub use effect::{Access, Effect, KernelArgument, Target};
pub(crate) use guard::catch_fault;
pub use host_call::{FreeFunction, NativeFunction};
pub(crate) use loan::borrow_svm;
pub use names::function_name;
pub use pixels::Pixels;
pub use place::Place;
pub use work::{Activity, Command, CommandId, Execution, Thread, Work};
