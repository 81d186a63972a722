//! Turns OpenCL programs into kernel IR, by way of a compiler process that holds clang and LLVM.
//!
//! [`Compiler`] is the way in. It keeps the disk cache and a pool of compiler processes, and gives
//! [`Binary`] objects, which are what `CL_PROGRAM_BINARIES` returns.

#![forbid(unsafe_code)]

mod binary;
mod cache;
pub mod checks;
mod checksum;
mod client;
pub mod coverage;
mod error;
pub mod footprint;
mod installation;
mod language;
mod linked;
mod options;
pub mod place;
mod pool;
#[doc(hidden)]
pub mod protocol;
pub mod spirv;
mod target;

pub use binary::{Binary, BinaryKind};
pub use cache::CacheConfig;
pub use client::{BuildOutput, Compiler, CompilerConfig};
pub use error::BuildError;
pub use language::Language;
pub use linked::{AccessQualifier, ImageKind, LinkedProgram, Parameter, ParameterKind, Signature};
pub use options::{BuildOptions, CompileOptions};
pub use protocol::Header;
pub use target::{CompileTarget, Debugging};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
