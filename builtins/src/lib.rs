//! OpenCL C's builtin library: bitcode for what is inlined into kernels, and Rust for what they call.
