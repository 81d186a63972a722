//! The LLVM and clang that Clift is built with, for the other crates' build scripts.
//!
//! This crate's own build script finds them. It also links the parts of LLVM that the builtins' build script calls.

#![forbid(unsafe_code)]

mod ask;

use std::env;

pub use ask::{ask, llvm_archives, support_archives};

pub const LLVM_CONFIG: &str = env!("CLIFT_LLVM_CONFIG");
pub const CLANG: &str = env!("CLIFT_CLANG");

/// Links a shipped file with the arguments that `packaging/link-arguments` has written, and says whether there are any.
///
/// `RUSTFLAGS` would build every crate again, and would reach build scripts and tests too.
pub fn link_for_packages() -> bool {
    const VARIABLE: &str = "CLIFT_LINK_ARGUMENTS";
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let Ok(file) = env::var(VARIABLE) else { return false };
    println!("cargo::rerun-if-changed={file}");
    println!("cargo::rustc-link-arg=@{file}");
    true
}
