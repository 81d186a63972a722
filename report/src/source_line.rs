//! One line that a report shows, and what its file tells about it.

use std::fs;

/// The line of a site or of a frame, as far as it is known.
#[derive(Clone, Copy)]
pub struct SourceLine<'a> {
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// It has no indentation, and is empty if it is unknown.
    pub text: &'a str,
}

impl SourceLine<'_> {
    /// The file, line and column, as compilers write them.
    pub fn place(&self) -> Option<String> {
        let numbers = self.line.into_iter().chain(self.column).map(|number| format!(":{number}"));
        Some(numbers.fold(self.file?.to_owned(), |place, number| place + &number))
    }

    /// The column, which counts bytes, as editors count it.
    pub fn column_in_characters(&self) -> Option<u32> {
        let bytes_before = self.column?.checked_sub(1)?;
        let line = self.read_up_to().and_then(|mut lines| lines.pop()).unwrap_or_default();
        Some(1 + line.get(..bytes_before as usize).map_or(bytes_before, |text| text.chars().count() as u32))
    }

    /// The file's lines up to this one, which is the last.
    pub(crate) fn read_up_to(&self) -> Option<Vec<String>> {
        // `#line` can name anything, such as a pipe or a device.
        let file = self.file.filter(|file| fs::metadata(file).is_ok_and(|file| file.is_file()))?;
        let count = self.line.filter(|&line| line > 0)? as usize;
        let bytes = fs::read(file).ok()?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().take(count).map(str::to_owned).collect();
        (lines.len() == count).then_some(lines)
    }

    /// The part of `text` that comes before the column. Only the file knows how far the line was indented.
    pub(crate) fn text_before_column(&self) -> Option<&str> {
        let start = self.read_up_to()?.pop()?.find(self.text)?;
        self.text.get(..(self.column? as usize).checked_sub(start + 1)?)
    }
}
