//! Compiles the C++ files, and links the parts of LLVM and clang that they use.
//!
//! All of it is linked statically, so the program needs only the C library, and starts without relocating 200 MB.

mod left_out;

use std::fmt::Display;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use clift_toolchain::{CLANG, LLVM_CONFIG, ask, llvm_archives, support_archives};

const CLANG_PARTS: &str = "CodeGen Frontend Driver Options Parse Serialization Sema Support APINotes Edit \
    AnalysisLifetimeSafety Analysis ASTMatchers AST Lex Basic";
const LLVM_PARTS: &str = "passes lto coverage option windowsdriver frontenddriver frontendhlsl plugins";

const SOURCES: &[&str] = &[
    "src/input/clang/run.cpp",
    "src/llvm/debug_info.cpp",
    "src/llvm/extras.cpp",
    "src/llvm/places.cpp",
    "src/coverage/take.cpp",
];
const HEADERS: &[&str] = &[
    "src/input/clang/coverage.h",
    "src/input/clang/disk.h",
    "src/input/clang/helpers.h",
    "src/input/clang/lacks.h",
    "src/input/clang/listener.h",
    "src/input/clang/macros.h",
    "src/input/clang/places.h",
    "src/input/clang/texts.h",
    "src/llvm/places.h",
];

fn llvm_config(question: &str) -> Result<String> {
    ask(Command::new(LLVM_CONFIG).arg(question))
}

/// The folders of the headers and the archives. The target's `llvm-config` cannot run in a cross build, so a variable
/// names the tree that has the same LLVM for the target.
fn llvm_folders() -> Result<[PathBuf; 2]> {
    const VARIABLE: &str = "CLIFT_TARGET_LLVM";
    if env::var("TARGET")? == env::var("HOST")? {
        return Ok([llvm_config("--includedir")?.into(), llvm_config("--libdir")?.into()]);
    }
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let tree = env::var_os(VARIABLE).with_context(|| format!("a cross build needs the target's LLVM in {VARIABLE}"))?;
    Ok(["include", "lib"].map(|name| PathBuf::from(&tree).join(name)))
}

fn link(argument: impl Display) {
    println!("cargo::rustc-link-arg={argument}");
}

fn main() -> Result<()> {
    for source in SOURCES.iter().chain(HEADERS) {
        println!("cargo::rerun-if-changed={source}");
    }
    let [headers, archives] = llvm_folders()?;
    let mut build = cc::Build::new();
    // This clang knows a C++ library that is new enough for its LLVM. The system's compiler may not.
    build.cpp(true).compiler(CLANG).cpp_link_stdlib(None).debug(false).warnings(false).define("NDEBUG", None);
    // The flags begin with the folder of headers, whose name may have spaces.
    let flags = llvm_config("--cxxflags")?.replace(&format!("-I{}", llvm_config("--includedir")?), "");
    build.flags(flags.split_whitespace()).include(headers).files(SOURCES).compile("clift_cxx");

    let back_end = match env::var("CARGO_CFG_TARGET_ARCH")?.as_str() {
        "x86_64" => "x86codegen",
        "aarch64" => "aarch64codegen",
        other => bail!("Clift runs on x86-64 and AArch64, not on {other}"),
    };
    let components: Vec<_> = LLVM_PARTS.split_whitespace().chain([back_end]).collect();
    let clang = CLANG_PARTS.split_whitespace().map(|part| format!("libclang{part}.a"));
    let names = clang.chain(llvm_archives(LLVM_CONFIG.as_ref(), &components)?);
    let llvm: Vec<_> = names.map(|name| archives.join(name)).collect();
    let support = support_archives(&archives, || build.get_compiler().to_command())?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let script = out.join("left_out.ld");
    fs::write(&script, left_out::linker_script(&llvm)?)?;

    // The archives follow all Rust code, so that `operator new` is the allocator's.
    llvm.iter().chain(&support).chain([&script]).for_each(|file| link(file.display()));
    ["-lm", "-lgcc_s", "-lpthread", "-ldl", "-lrt", "-lc"].into_iter().for_each(link);
    // The key of the cache reads the build id, which not every linker leaves unasked.
    link("-Wl,--build-id");
    if clift_toolchain::link_for_packages() {
        // The tables for unwinding take 5 MB, and this program ends at a panic.
        let script = out.join("no_unwinding.ld");
        fs::write(&script, "SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .text;")?;
        link(format!("-T{}", script.display()));
        link("-Wl,--no-eh-frame-hdr");
    }
    println!("cargo::rustc-env=CLANG_RESOURCES={}", ask(Command::new(CLANG).arg("-print-resource-dir"))?);
    Ok(())
}
