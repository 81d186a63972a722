//! Clift's compiler process. It answers requests on the socket that is its standard input, until its host goes away.
//!
//! `job` takes a program through the stages: `input` makes LLVM IR, `passes` prepares and optimizes it, and `translate`
//! makes kernel IR of it. `backend` has another task: it compiles the code generator's output for hot kernels.

#![deny(unsafe_code)]

mod backend;
mod coverage;
mod dump;
mod error;
mod host;
mod input;
mod job;
mod kernels;
mod limits;
#[allow(unsafe_code)]
mod llvm;
mod mangle;
mod names;
mod passes;
mod places;
mod recipe;
mod recompile;
mod refusal;
mod source_files;
mod translate;

use std::io::Write;
use std::process::ExitCode;

use clift_frontend::protocol::{self, JobRequest};
use clift_system::{server, server_limits};

/// This allocator replaces `malloc` too. LLVM's many small objects then lie closer together, and large programs build a fifth sooner.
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
    while let Ok(request) = protocol::receive::<JobRequest>(&socket) {
        // The host waits for the response, but not for the context to be freed.
        let context = llvm::Context::new();
        let response = server_limits::timed(|| job::run(&context, &request));
        if socket.write_all(&protocol::frame(&response)).is_err() || limits::has_grown_large() {
            server::exit();
        }
    }
    server::exit()
}
