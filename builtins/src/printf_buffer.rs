//! What the kernel of one launch has printed.

use clift_system::files;
use clift_system::sync::Lock;

/// The bytes that a launch holds back. When it has printed more, they are written out without waiting for its end.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// The buffer allocates nothing until a kernel prints.
#[derive(Debug, Default)]
pub struct PrintfBuffer(Lock<Vec<u8>>);

impl PrintfBuffer {
    /// Writes out what the kernel has printed.
    pub fn flush(&self) {
        flush(&mut self.0.lock());
    }

    /// The text of one call stays whole.
    pub(crate) fn append(&self, text: &[u8]) {
        let mut output = self.0.lock();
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
