//! Turns OpenCL programs into kernel IR, by way of a compiler process that holds clang and LLVM.
//!
//! [`Compiler`] is the way in. It parses options, keeps the disk cache and a pool of compiler processes, and gives
//! [`Binary`] objects, which are what `CL_PROGRAM_BINARIES` returns.

mod binary;
mod cache;
pub mod checks;
mod checksum;
mod client;
mod executable;
mod installation;
mod options;
mod pool;
mod process;
#[doc(hidden)]
pub mod protocol;
pub mod spirv;
mod system;

use std::path::PathBuf;

pub use binary::{Binary, BinaryKind};
pub use client::Compiler;
use clift_device::{Description, FeatureSet, GroupLimits, Version};
pub use executable::{AccessQualifier, Executable, Parameter, ParameterKind, Signature};
use serde::{Deserialize, Serialize};
pub use system::without_file_size_signal;

/// Code that runs at any address, with its entry at the start.
#[derive(Serialize, Deserialize)]
pub struct MachineCode {
    pub bytes: serde_bytes::ByteBuf,
    /// Offsets in ascending order, each with the line of debug information that starts there.
    pub lines: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// `CL_INVALID_BUILD_OPTIONS`, `CL_INVALID_COMPILER_OPTIONS` or `CL_INVALID_LINKER_OPTIONS`.
    #[error("invalid options: {0}")]
    Options(String),
    /// `CL_INVALID_BINARY`.
    #[error("invalid program binary: {0}")]
    Binary(String),
    /// The build, compilation or link failed. The text is the build log.
    #[error("{0}")]
    Failed(String),
}

/// The part of the device's description that decides how a program is compiled. It is in the cache's key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub version: Version,
    pub features: FeatureSet,
    pub groups: GroupLimits,
    /// The value of `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`.
    pub max_global_variable_size: u64,
    /// The CPU fuses multiply-add, so `FP_FAST_FMA` and `FP_FAST_FMAF` are defined.
    pub fast_fma: bool,
    /// What kernels check while they run.
    pub checks: checks::CheckLevel,
}

impl Target {
    pub fn new(device: &Description, checks: checks::CheckLevel) -> Self {
        Self {
            version: device.version,
            features: device.features.clone(),
            groups: device.limits.groups,
            max_global_variable_size: device.limits.global_variable,
            fast_fma: device.has_fma,
            checks,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub target: Target,
    /// Where results are kept between runs. Nothing is kept if this is absent.
    pub cache: Option<CacheConfig>,
    /// A folder that gets the LLVM IR and kernel IR of each build. The cache is not read while this is set.
    pub dump: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct CacheConfig {
    /// Made when it is first needed.
    pub folder: PathBuf,
    pub max_bytes: u64,
}

/// A header given to `clCompileProgram`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
}

/// The result of a build, compilation or link that succeeded.
#[derive(Clone, Debug)]
pub struct Output {
    /// Warnings. It is empty after a clean build.
    pub log: String,
    pub binary: Binary,
    /// Present exactly if the binary's kind is `Executable`.
    pub executable: Option<Executable>,
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
