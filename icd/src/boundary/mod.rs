//! The plumbing between C and the entry points. It knows no particular call.
//!
//! An entry point is a safe Rust function. Each of its parameters stands for one or more of the C function's: an
//! [`Array`] for a count and a pointer, a [`Reply`] for the last three of a query. [`bind`] makes the C function, and
//! compiles only if the parameters add up to the signature that Khronos' headers give.
//!
//! The specification has the caller pass null, or a pointer to as many elements as the call's other arguments say.
//! Safe code cannot make the types that hold such pointers, or change their lengths, so their methods are safe.

mod callbacks;
mod errors;
mod handles;
mod host_memory;
mod pointers;
mod properties;
mod reply;
mod signature;

pub use callbacks::{Callback, ErrorFunction, EventFunction, Notify, ObjectFunction, SvmFreeFunction};
pub use errors::{call, create, produce};
pub(crate) use handles::reference_counting;
pub use handles::{Handle, Platform, get_all, set_dispatch_table};
pub use host_memory::{Address, HostCopy, HostFill, HostRange, HostSet};
pub use pointers::{Array, In, Out, OutArray, Parallel, StandsFor, Text, UnknownLength};
pub use properties::PropertyList;
pub use reply::Reply;
pub use signature::{Compound, Ignored, OnlyStatus, address_of, bind};
