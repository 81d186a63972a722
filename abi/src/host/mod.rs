//! Host functions: the functions of the driver that kernels call.

mod convention;
mod table;

pub use convention::{EnvironmentHead, HostArguments, HostFunction, HostResult, MOST_ARGUMENTS, Provides};
pub use table::*;
