//! Asks the programs of a toolchain where its parts are.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Gives what the command prints.
pub fn ask(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// The file names of these components of LLVM, and of those that they use.
pub fn llvm_archives(llvm_config: &Path, components: &[&str]) -> Result<Vec<String>> {
    let names = ask(Command::new(llvm_config).args(["--link-static", "--libnames"]).args(components))?;
    // The compiler process stands in for Polly, whose archives Debian keeps in another package.
    Ok(names.split_whitespace().filter(|name| !name.contains("Polly")).map(str::to_owned).collect())
}

/// The archives of what LLVM itself needs, from beside its own or else from where the C++ compiler looks.
pub fn support_archives(llvm_folder: &Path, compiler: impl Fn() -> Command) -> Result<Vec<PathBuf>> {
    let find = |name: &str| {
        let known = PathBuf::from(ask(compiler().arg(format!("-print-file-name={name}")))?);
        let found = [llvm_folder.join(name), known].into_iter().find(|path| path.exists());
        found.with_context(|| format!("the static library {name} is missing; see docs/installing.md for its package"))
    };
    ["libz.a", "libzstd.a", "libstdc++.a"].into_iter().map(find).collect()
}
