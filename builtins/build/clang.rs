//! Runs clang on one file of the library.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clift_toolchain::CLANG;

const FLAGS: &[&str] = &[
    "--target=spir64-unknown-unknown",
    "-cl-std=CL3.0",
    "-Xclang=-cl-ext=+all",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    // A file asks for contraction with `#pragma OPENCL FP_CONTRACT ON`.
    "-ffp-contract=off",
    // Casts to integers saturate, even when LLVM folds them.
    "-fno-strict-float-cast-overflow",
    "-fno-strict-aliasing",
    "-fno-ident",
    "-Werror",
    // `units.rs` has the list of passes.
    "-O2",
    "-Xclang=-disable-llvm-passes",
    "-Xclang=-disable-lifetime-markers",
    "-emit-llvm",
    "-c",
    "-o-",
];

/// Gives unoptimized bitcode.
pub fn compile(source: &Path, header_folders: &[PathBuf]) -> Result<Vec<u8>> {
    let mut command = Command::new(CLANG);
    command.args(FLAGS);
    for folder in header_folders {
        command.arg("-I").arg(folder);
    }
    run(command.arg(source))
}

pub fn version() -> Result<Vec<u8>> {
    run(Command::new(CLANG).arg("--version"))
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {CLANG}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
