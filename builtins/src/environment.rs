//! What the host functions of one launch share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, PoisonError};

/// The most bytes that one launch may print. A `printf` that would pass it prints nothing and returns -1.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// It allocates nothing until a kernel prints. It must stay in place while the launch runs.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Environment {
    /// The address of checking mode's tables. Kernels read it, so it comes first.
    pub checks: AtomicUsize,
    output: Mutex<Vec<u8>>,
    /// The address of what the runtime knows of a launch that may enqueue others, or zero.
    pub member: usize,
}

impl Environment {
    /// The word to launch the kernel with.
    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }

    /// Takes what the kernel has printed.
    pub fn take_output(&self) -> Vec<u8> {
        std::mem::take(&mut self.output.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Adds all of `text` or, if it does not fit, none.
    pub(crate) fn print(&self, text: &[u8]) -> bool {
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = output.len() + text.len() <= PRINTF_BUFFER_SIZE;
        if fits {
            output.extend_from_slice(text);
        }
        fits
    }
}
