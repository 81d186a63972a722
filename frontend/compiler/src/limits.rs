//! Bounds a build's time, memory and nesting, and turns every way of dying into a sentence for the build log.

use clift_system::processes;
use clift_system::server::die;
use clift_system::server_limits::{self, ServerLimits};

use crate::llvm;

static LIMITS: ServerLimits = ServerLimits {
    stack_bytes: 16 << 20,
    stack_overflow: "the source nests too deeply: compiling it passed the limit of 16 MiB of stack",
    memory_bytes: 2 << 30,
    out_of_memory: "the compiler ran out of memory; its limit is 2 GiB, or the host's own if that is lower",
    seconds: 600,
    timeout: "the build passed the limit of 600 seconds",
    crash: "internal compiler error: the compiler process crashed",
};
pub const MACRO_TOKENS: usize = 10_000_000;
const TOO_MANY_TOKENS: &str = "the expansion of one macro passed the limit of 10 million tokens";
/// A process that has ever been this large ends after its job, so that a big build leaves no big process. A new one
/// also starts sooner than this one would have freed its memory.
const RETIREMENT_BYTES: u64 = 128 << 20;

pub fn install() {
    server_limits::install(&LIMITS);
    llvm::set_failure_handlers(out_of_memory, internal_error);
    std::panic::set_hook(Box::new(|panic| internal_error(panic.to_string().as_bytes())));
}

pub extern "C" fn expanded_too_far() {
    die(&[TOO_MANY_TOKENS.as_bytes()])
}

extern "C" fn out_of_memory() {
    die(&[LIMITS.out_of_memory.as_bytes()])
}

fn internal_error(reason: &[u8]) {
    die(&[b"internal compiler error: ", reason])
}

pub fn has_grown_large() -> bool {
    processes::own_peak_bytes().is_some_and(|peak| peak > RETIREMENT_BYTES)
}
