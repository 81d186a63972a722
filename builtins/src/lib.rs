//! OpenCL C's builtin library: bitcode for what is inlined into kernels, and Rust for `printf`.
//!
//! The compiler process uses [`unit`] and [`declarations`]. The runtime uses [`printf`], and the linker drops the
//! bitcode from it.

mod library;
mod printf;
mod printf_buffer;

pub use library::{OVERRIDES, can_declare, declarations, unit};
pub use printf::printf;
pub use printf_buffer::{PRINTF_BUFFER_SIZE, PrintfBuffer, PrintfListener};
