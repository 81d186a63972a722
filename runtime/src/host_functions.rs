//! The driver's side of the functions that kernels call, which `clift_abi::host` lists.
//!
//! The module that knows a function's subject implements [`Implementation`] for the struct of its arguments. The three
//! that need no OpenCL object are here.

#![allow(unsafe_code)]

use std::ptr;
use std::sync::LazyLock;
use std::time::Instant;

use clift_abi::Address;
use clift_abi::host::{self, EnvironmentHead, HostArguments, HostFunction, HostResult, Provides};
use clift_builtins::PrintfBuffer;

use crate::turns::Turns;

/// What the host functions of one launch share. It must stay in place while the launch runs.
#[repr(C)]
pub struct Environment {
    /// Kernels read this part, so it comes first.
    pub head: EnvironmentHead,
    pub output: PrintfBuffer,
    pub enqueuer: EnqueuerHandle,
    /// Checking mode may have the launch's threads take turns.
    pub turns: Turns,
}

/// The address of what serves a kernel's calls to enqueue others, which outlives the launch. It is null for a launch that
/// cannot enqueue. Only device-side enqueue, in a higher layer, knows the type that lies there.
pub struct EnqueuerHandle(pub Address<()>);

impl EnqueuerHandle {
    pub fn none() -> Self {
        Self(Address::from_address(0))
    }

    pub fn of<T>(enqueuer: &T) -> Self {
        Self(Address::from_address(ptr::from_ref(enqueuer) as u64))
    }
}

impl Environment {
    pub fn new(enqueuer: EnqueuerHandle, output: PrintfBuffer) -> Self {
        Self { head: EnvironmentHead::default(), output, enqueuer, turns: Turns::default() }
    }

    /// The word to launch the kernel with.
    pub fn address(&self) -> u64 {
        ptr::from_ref(self) as u64
    }
}

/// The code of the host function that has these arguments. A fault may abandon its frames, as [`HostFunction`] explains.
pub trait Implementation: HostArguments {
    /// # Safety
    /// A kernel of the launch with this environment is making the call, and its arguments are what the table says.
    unsafe fn run(self, environment: &Environment) -> Self::Result;
}

/// Provides each host function that has an [`Implementation`].
pub struct HostFunctions;

impl<Arguments: Implementation> Provides<Arguments> for HostFunctions {
    const FUNCTION: HostFunction = enter::<Arguments>;
}

/// # Safety
/// Compiled code calls it, with the address of its launch's [`Environment`].
unsafe extern "C" fn enter<Arguments: Implementation>(environment: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
    let arguments = Arguments::from_words([a, b, c, d, e]);
    // SAFETY: a launch's environment outlives its tasks, and the library's declarations come from the table.
    unsafe { arguments.run(&*(environment as *const Environment)) }.into_word()
}

impl Implementation for host::Clock {
    unsafe fn run(self, _: &Environment) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }
}

impl Implementation for host::Yield {
    unsafe fn run(self, environment: &Environment) {
        if !environment.turns.give_way() {
            std::thread::yield_now();
        }
    }
}

impl Implementation for host::Printf {
    unsafe fn run(self, environment: &Environment) -> i64 {
        let format = self.format.as_ptr().cast();
        // SAFETY: the front end made the slots, and a bad address of a string faults as it would in the kernel.
        let printed =
            unsafe { clift_builtins::printf(&environment.output, format, self.slots.as_ptr(), self.count as usize) };
        if printed { 0 } else { -1 }
    }
}
