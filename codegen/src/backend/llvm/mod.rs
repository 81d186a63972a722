//! The optimizing tier: writes lowered IR as LLVM assembly, at the CPU's full width, for kernels that prove hot.
//!
//! Only text is made here; an `Assembler` in another process turns it into machine code. No operation is left
//! undefined, so results are those of the Cranelift back end, but for approximate operations. The text holds no address,
//! so that it can key a cache.

mod arithmetic;
mod control;
mod divider;
mod estimates;
mod exponents;
mod memory;
mod module;
mod registers;
mod transpose;
mod turns;
mod writer;

pub use module::compile;
