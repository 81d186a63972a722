//! What the host functions of one launch share.

use std::sync::atomic::AtomicUsize;

use clift_system::files;
use clift_system::sync::Lock;

/// The bytes that a launch holds back. When it has printed more, they are written out without waiting for its end.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// It allocates nothing until a kernel prints. It must stay in place while the launch runs.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Environment {
    /// The address of checking mode's tables. Kernels read it, so it comes first.
    pub checks: AtomicUsize,
    output: Lock<Vec<u8>>,
    /// The address of what serves the kernel's calls to enqueue others, or zero.
    pub enqueuer: usize,
}

impl Environment {
    /// The word to launch the kernel with.
    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }

    /// Writes out what the kernel has printed.
    pub fn flush_output(&self) {
        flush(&mut self.output.lock());
    }

    /// The text of one call stays whole.
    pub(crate) fn print(&self, text: &[u8]) {
        let mut output = self.output.lock();
        if output.len() + text.len() > PRINTF_BUFFER_SIZE {
            flush(&mut output);
        }
        output.extend_from_slice(text);
    }
}

fn flush(output: &mut Vec<u8>) {
    if !output.is_empty() {
        files::write_to_standard_output(output);
        output.clear();
    }
}
