//! Clift's compiler process. It answers requests on the socket that is its standard input, until its host goes away.

mod assemble;
mod clang;
mod host;
mod job;
mod kernels;
mod lifetime;
mod limits;
mod llvm;
mod mangle;
mod passes;
mod refusal;
mod spir;
mod spirv;
mod translate;

use std::io::Write;
use std::process::ExitCode;

use clift_frontend::protocol::{self, Request};

/// It replaces `malloc` too. LLVM's many small objects then lie closer together, and large programs build a fifth sooner.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Ok(mut socket) = host::connect() else {
        eprintln!("clift-compiler is started by libclift.so, and has no use on its own");
        return ExitCode::FAILURE;
    };
    if !host::shake_hands(&socket) {
        return ExitCode::FAILURE;
    }
    limits::install();
    while let Ok(request) = protocol::receive::<Request>(&socket) {
        // The host waits for the response, but not for the context to be freed.
        let context = llvm::Context::new();
        let response = limits::watched(|| job::run(&context, &request));
        if socket.write_all(&protocol::frame(&response)).is_err() || limits::has_grown_large() {
            limits::exit();
        }
    }
    limits::exit()
}
