//! What kernels and the driver share: the functions that kernels call, and the records and numbers that both read.
//!
//! Each is defined once, here. Rust code imports it, and the builtin library includes one of the C [`headers`] that its
//! build generates from these definitions. A header asserts the size and the offsets of each record, so the library does
//! not compile if the two languages lay one out differently.

#![forbid(unsafe_code)]

// How a definition is written, and how it is spelled in OpenCL C.
mod bit_field;
mod c;
mod pointer;

// The definitions.
pub mod check;
pub mod enqueue;
pub mod image;
mod machine_code;
pub mod pipe;
pub mod sampler;
pub mod scratch;

pub mod host;

pub use bit_field::BitField;
pub use c::CHeader;
pub use host::{HostFunction, HostFunctionName};
pub use machine_code::MachineCode;
pub use pointer::{Address, ConstantPointer, GlobalPointer, PrivatePointer};

/// The headers that the builtin library includes as `abi/NAME.h`. There is one for each topic, so that a change compiles
/// again only the files that it concerns.
pub fn headers() -> Vec<CHeader> {
    vec![check::header(), enqueue::header(), host::header(), image::header(), pipe::header(), sampler::header()]
}
