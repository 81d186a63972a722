//! Compiles the C++ files, and links the parts of LLVM 22 and its clang that they use.
//!
//! All of it is linked statically, so the program needs only the C library, and starts without relocating 200 MB.

use std::process::Command;

const CLANG_PARTS: &str = "CodeGen Frontend Driver Options Parse Serialization Sema Support APINotes Edit \
    AnalysisLifetimeSafety Analysis ASTMatchers AST Lex Basic";
const LLVM_PARTS: &str = "x86codegen passes lto coverage option windowsdriver frontenddriver frontendhlsl plugins";

fn ask(program: &str, question: &str) -> String {
    let output = Command::new(program).args(question.split_whitespace()).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}, which is part of LLVM 22: {error}"));
    assert!(output.status.success(), "{program} {question}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let sources = [
        "src/input/clang/run.cpp",
        "src/llvm/debug_info.cpp",
        "src/llvm/extras.cpp",
        "src/llvm/places.cpp",
        "src/coverage/take.cpp",
    ];
    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .files(sources)
        .flags(ask("llvm-config-22", "--cxxflags").split_whitespace())
        .debug(false)
        .warnings(false)
        .define("NDEBUG", None)
        .compile("clift_cxx");
    let headers = [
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
    for source in sources.into_iter().chain(headers) {
        println!("cargo::rerun-if-changed={source}");
    }

    println!("cargo::rustc-link-search=native={}", ask("llvm-config-22", "--libdir"));
    let clang = CLANG_PARTS.split_whitespace().map(|part| format!("libclang{part}.a"));
    let llvm = ask("llvm-config-22", &format!("--link-static --libnames {LLVM_PARTS}"));
    let others = llvm.split_whitespace().chain(["libz.a", "libzstd.a"]).map(str::to_owned);
    // `extras.cpp` stands in for Polly.
    for archive in clang.chain(others).filter(|archive| !archive.contains("Polly")) {
        println!("cargo::rustc-link-lib=static:-bundle,+verbatim={archive}");
    }
    // The key of the cache reads the build id, which not every linker leaves unasked.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    // These go last, so that `operator new` is the allocator's.
    for library in [":libstdc++.a", "m", "gcc_s", "c"] {
        println!("cargo::rustc-link-arg=-l{library}");
    }
    println!("cargo::rustc-env=CLANG_RESOURCES={}", ask("clang-22", "-print-resource-dir"));
}
