//! Finds where in the source an instruction came from.

use clift_frontend::place::Place;
use rustc_hash::FxHashMap;

use crate::llvm::Value;

/// The characters of a source line that a report quotes.
const LONGEST_TEXT: usize = 240;

#[derive(Default)]
pub struct Places {
    /// The lines of each embedded file, by its address.
    files: FxHashMap<*const u8, Vec<&'static [u8]>>,
}

impl Places {
    fn text(&mut self, instruction: Value) -> String {
        let source = instruction.embedded_source();
        let lines = self.files.entry(source.as_ptr()).or_insert_with(|| {
            let lines: Vec<_> = source.split(|&byte| byte == b'\n').collect();
            // After such a directive, a line's number no longer says where its text is.
            let is_renumbered = lines.iter().any(|line| line.trim_ascii_start().starts_with(b"#line"));
            if is_renumbered { Vec::new() } else { lines }
        });
        let line = lines.get((instruction.line() as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let line = String::from_utf8_lossy(line);
        line.trim_start_matches('\u{feff}').trim().chars().take(LONGEST_TEXT).collect()
    }

    pub fn of(&mut self, instruction: Value) -> Place {
        let file = String::from_utf8_lossy(instruction.file()).into_owned();
        Place { file, line: instruction.line(), column: instruction.column(), text: self.text(instruction) }
    }
}
