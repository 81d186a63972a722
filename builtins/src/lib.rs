//! OpenCL C's builtin library: bitcode for what is inlined into kernels, and Rust for what they call.
//!
//! The compiler process uses [`unit`] and [`declarations`]. The runtime uses [`host_function`] and [`Environment`],
//! and the linker drops the bitcode from it.

mod clock;
mod environment;
mod library;
mod printf;

pub use environment::{Environment, PRINTF_BUFFER_SIZE};
pub use library::{OVERRIDES, can_declare, declarations, unit};

/// Takes the address of the launch's [`Environment`], then the kernel's arguments.
///
/// A fault abandons its frames without running destructors. So it reads all that the kernel's pointers lead to before it
/// takes a lock or changes any state of the thread.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

/// The function that a kernel calls as `__clift_host_NAME`.
///
/// The front end lowers `printf` to `ulong __clift_host_printf(format, const ulong *slots, ulong count)`, and truncates
/// the result. Each scalar argument, and each component of a vector, takes one slot: an integer extended in either
/// way, a pointer's address, or a floating-point number of any size as a `double`.
pub fn host_function(name: &str) -> Option<HostFunction> {
    Some(match name {
        "clock" => clock::read,
        "printf" => printf::print,
        "yield" => yield_core,
        _ => return None,
    })
}

/// Offers this core to another thread. A loop that has waited long for another work-group calls it.
extern "C" fn yield_core(_environment: u64, _: u64, _: u64, _: u64, _: u64, _: u64) -> u64 {
    std::thread::yield_now();
    0
}
