//! What the kernel of one launch has printed.

use std::sync::Arc;

use clift_system::files;
use clift_system::sync::Lock;

/// The bytes that a launch holds back. When it has printed more, they are written out without waiting for its end.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// Takes what kernels print: the text, and whether the launch has no more. A zero byte follows the text in memory.
pub type PrintfListener = Arc<dyn Fn(&[u8], bool) + Send + Sync>;

/// The buffer allocates nothing until a kernel prints.
#[derive(Default)]
pub struct PrintfBuffer {
    text: Lock<Vec<u8>>,
    /// Without one, the text goes to standard output.
    listener: Option<PrintfListener>,
}

impl PrintfBuffer {
    pub fn new(listener: Option<PrintfListener>) -> Self {
        Self { text: Lock::default(), listener }
    }

    /// Writes out what the kernel has printed.
    pub fn flush(&self) {
        self.write_out(&mut self.text.lock(), true);
    }

    /// The text of one call stays whole.
    pub(crate) fn append(&self, text: &[u8]) {
        let mut output = self.text.lock();
        if output.len() + text.len() > PRINTF_BUFFER_SIZE {
            self.write_out(&mut output, false);
        }
        output.extend_from_slice(text);
    }

    fn write_out(&self, output: &mut Vec<u8>, is_complete: bool) {
        match (output.len(), &self.listener) {
            (0, _) => {}
            (_, None) => files::write_to_standard_output(output),
            (length, Some(listener)) => {
                output.push(0);
                listener(&output[..length], is_complete);
            }
        }
        output.clear();
    }
}
