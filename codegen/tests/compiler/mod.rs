//! Has the real compiler process assemble LLVM's text.

use std::fs;
use std::sync::{LazyLock, Once};

use clift_abi::MachineCode;
use clift_conformance::{artifact, in_child};
use clift_device::{Description, Machine};
use clift_frontend::checks::CheckLevel;
use clift_frontend::{CompileTarget, Compiler, CompilerConfig};

/// Runs the part of a test that calls [`assemble`].
///
/// A client looks for the compiler beside its own program, as it is loaded. So the compiler is linked there first, and
/// the test goes on in a new process.
pub fn with_compiler(test: impl FnOnce()) {
    static LINK: Once = Once::new();
    LINK.call_once(|| {
        let beside = std::env::current_exe().unwrap().with_file_name("clift-compiler");
        // Other tests may be starting the compiler, so its name must never be missing.
        let new = beside.with_extension(std::process::id().to_string());
        fs::hard_link(artifact("clift-compiler"), &new).unwrap();
        fs::rename(&new, beside).unwrap();
        // Renaming one link to another of the same file leaves both.
        _ = fs::remove_file(new);
    });
    in_child(&[], test);
}

pub fn assemble(text: &str, passes: &str) -> Result<MachineCode, String> {
    static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
        // Assembly names its own CPU, so any device will do.
        let device = Description::of_cpu(Machine { memory: 1 << 30, has_fma: true, vector_bytes: 32 });
        let target = CompileTarget::new(&device, CheckLevel::Off);
        Compiler::new(CompilerConfig { target, cache: None, dump: None })
    });
    COMPILER.assemble(text, passes).map_err(|error| error.to_string())
}
