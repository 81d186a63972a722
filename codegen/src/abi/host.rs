//! The functions of the driver that kernels call.

/// A function of the driver that kernels call. Its first argument is the launch's environment.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

/// Finds a host function by name.
pub type HostFunctionLookup = fn(&str) -> Option<HostFunction>;
