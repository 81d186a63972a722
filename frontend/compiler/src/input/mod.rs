//! The first stage. Each kind of input becomes the unoptimized LLVM IR that clang makes for `spir64`.

#[allow(unsafe_code)]
pub mod clang;
pub mod objects;
pub mod optional;
pub mod spir;
pub mod spirv;
