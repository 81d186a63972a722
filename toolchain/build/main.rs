//! Finds LLVM and clang, or says in one sentence what is wrong with them.

#[path = "../src/ask.rs"]
mod ask;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ask::{ask, llvm_archives, support_archives};
use clang_sys::support::Clang;

/// Clang's C++ interface changes with every release.
const VERSION: i32 = 22;
const VARIABLE: &str = "LLVM_CONFIG_PATH";
const CURE: &str = "run scripts/dependencies to get it, or set LLVM_CONFIG_PATH to its llvm-config";

fn main() {
    if let Err(error) = find_and_link() {
        println!("cargo::error={}", format!("{error:#}").replace('\n', " "));
    }
}

fn find_and_link() -> Result<()> {
    for variable in [VARIABLE, "CLANG_PATH"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let llvm_config = find_llvm_config()?;
    let clang = find_clang(&llvm_config)?;
    for (name, program) in [("LLVM_CONFIG", &llvm_config), ("CLANG", &clang)] {
        println!("cargo::rustc-env=CLIFT_{name}={}", program.display());
        println!("cargo::rerun-if-changed={}", program.display());
    }

    let folder = PathBuf::from(ask(Command::new(&llvm_config).arg("--libdir"))?);
    let has_archives = folder.join("libclangCodeGen.a").exists();
    ensure!(
        has_archives,
        "Clift needs clang {VERSION} with static libraries, which {} lacks; {CURE}",
        folder.display()
    );
    // A shared LLVM would need a search path at run time, which no crate can give to another's build script.
    let llvm = llvm_archives(&llvm_config, &["passes", "linker", "bitwriter"])?;
    let support = support_archives(&folder, || Command::new(&clang))?;
    for archive in llvm.iter().map(|name| folder.join(name)).chain(support) {
        let (folder, name) = archive.parent().zip(archive.file_name()).expect("a file is in a folder");
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static:-bundle,+verbatim={}", name.display());
    }
    Ok(())
}

/// It is the one in the variable, or the one that `scripts/llvm` has installed, or one on the `PATH`.
fn find_llvm_config() -> Result<PathBuf> {
    let version_of = |program: &Path| ask(Command::new(program).arg("--version"));
    let program = match env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => PathBuf::from(path),
        None => ["../target/llvm/bin/llvm-config", &format!("llvm-config-{VERSION}"), "llvm-config"]
            .into_iter()
            .map(PathBuf::from)
            .find(|program| version_of(program).is_ok())
            .with_context(|| format!("Clift needs LLVM {VERSION}, and there is no llvm-config on the PATH; {CURE}"))?,
    };
    let version = version_of(&program).with_context(|| format!("{VARIABLE} must name LLVM {VERSION}'s llvm-config"))?;
    let is_right = version.starts_with(&format!("{VERSION}."));
    ensure!(is_right, "Clift needs LLVM {VERSION}, but {} is version {version}; {CURE}", program.display());
    Ok(Path::new(&ask(Command::new(&program).arg("--bindir"))?).join("llvm-config"))
}

/// It is the one in `CLANG_PATH`, or the one beside `llvm-config`, or the first on the `PATH`.
fn find_clang(llvm_config: &Path) -> Result<PathBuf> {
    let clang = Clang::find(llvm_config.parent(), &[]);
    let Clang { path, version, .. } = clang.with_context(|| format!("Clift needs clang {VERSION}; {CURE}"))?;
    let version =
        version.with_context(|| format!("Clift needs clang {VERSION}, but {} is no clang", path.display()))?;
    let major = version.Major;
    ensure!(major == VERSION, "Clift needs clang {VERSION}, but {} is version {major}; {CURE}", path.display());
    Ok(path)
}
