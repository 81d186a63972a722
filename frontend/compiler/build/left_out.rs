//! Leaves the functions in `left_out.txt` out of the program, and with them all that only they use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clift_toolchain::{LLVM_CONFIG, ask};
use glob::Pattern;

/// A linker script that makes each of those functions another name for `clift_left_out`, which is in `extras.cpp`.
pub fn linker_script(archives: &[PathBuf]) -> Result<String> {
    let lines = include_str!("left_out.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let patterns = lines.map(Pattern::new).collect::<Result<Vec<_>, _>>()?;
    let symbols = |spelling: &str| {
        let mut nm = Command::new(Path::new(LLVM_CONFIG).with_file_name("llvm-nm"));
        ask(nm.args(["--extern-only", "--defined-only", "--no-sort", spelling]).args(archives))
    };
    let (mangled, demangled) = (symbols("--no-demangle")?, symbols("--demangle")?);
    let functions = mangled.lines().zip(demangled.lines()).filter_map(|(a, b)| function_in(a).zip(function_in(b)));
    let left_out = functions.filter(|(_, name)| patterns.iter().any(|pattern| pattern.matches(name)));
    Ok(left_out.map(|(symbol, _)| format!("{symbol} = clift_left_out;\n")).collect())
}

/// Only a function that is not inline has the letter `T`.
fn function_in(line: &str) -> Option<&str> {
    line.split_once(' ')?.1.strip_prefix("T ")
}
