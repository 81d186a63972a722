//! Clift's compiler process. It answers requests on the socket that is its standard input, until its host goes away.

mod assemble;
mod clang;
mod job;
mod kernels;
mod lifetime;
mod limits;
mod llvm;
mod mangle;
mod passes;
mod spir;
mod spirv;
mod translate;

use std::io::Write;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::Duration;

use clift_frontend::protocol::{self, Request};

/// It replaces `malloc` too. LLVM's many small objects then lie closer together, and large programs build a fifth sooner.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An idle process gives its memory back after this long. The client starts another when it needs one.
const IDLE_TIME: Duration = Duration::from_secs(30);

fn main() -> ExitCode {
    // SAFETY: nothing else in this process uses its standard input.
    let mut socket = unsafe { UnixStream::from_raw_fd(libc::STDIN_FILENO) };
    if socket.set_read_timeout(Some(IDLE_TIME)).is_err() {
        eprintln!("clift-compiler is started by libclift.so, and has no use on its own");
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
