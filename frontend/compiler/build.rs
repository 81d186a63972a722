//! Compiles the C++ files, and links LLVM 22 and its clang as shared libraries.

use std::process::Command;

fn ask(program: &str, question: &str) -> String {
    let output = Command::new(program).arg(question).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}, which is part of LLVM 22: {error}"));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let sources = ["src/clang.cpp", "src/llvm/extras.cpp"];
    cc::Build::new()
        .cpp(true)
        .files(sources)
        .flags(ask("llvm-config-22", "--cxxflags").split_whitespace())
        // They only call into the libraries, and take far longer to compile when optimized.
        .opt_level(0)
        .debug(false)
        .warnings(false)
        .define("NDEBUG", None)
        .compile("clift_cxx");
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }

    let libraries = ask("llvm-config-22", "--libdir");
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    println!("cargo::rustc-link-lib=clang-cpp");
    println!("cargo::rustc-link-lib=LLVM-22");
    println!("cargo::rustc-env=CLANG_RESOURCES={}", ask("clang-22", "-print-resource-dir"));
}
