//! Text as people save it: in UTF-8 or Latin-1, with any kind of line end, and perhaps with a byte order mark.

use std::fs;
use std::ops::Range;
use std::path::Path;

/// No larger file is read, since it would be data and no source.
pub const LARGEST_FILE: u64 = 8 << 20;
/// The most characters of a line that a report quotes. A whole program may be one line.
const LONGEST_QUOTE: usize = 2000;

pub struct Text {
    pub bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

/// A line as a report shows it.
#[derive(Default)]
pub struct Quote {
    /// It has no white space at either end.
    pub text: String,
    /// In bytes of the whole line, from 1. A byte order mark does not count.
    pub column: u32,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = [0].into_iter().chain(ends.map(|at| at + 1)).collect();
        Self { bytes, line_starts }
    }

    /// Gives nothing for a pipe or a device, since reading one may never end.
    pub fn read(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
        fs::read(path).ok().map(Self::new)
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The bytes of a line, with its end. Lines count from 1.
    pub fn span(&self, line: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        Some(start..self.line_starts.get(line as usize).copied().unwrap_or(self.bytes.len()))
    }

    pub fn line(&self, line: u32) -> Option<&[u8]> {
        Some(self.bytes[self.span(line)?].trim_ascii_end())
    }

    /// The number of the line that a byte lies in.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn span_around(&self, offset: usize) -> Range<usize> {
        self.span(self.line_of(offset)).expect("the first line starts at zero")
    }

    /// A column of zero is unknown, and stays zero.
    pub fn quote(&self, line: u32, column: u32) -> Quote {
        let whole = self.line(line).unwrap_or_default();
        let bytes = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole);
        Quote {
            text: String::from_utf8_lossy(bytes).trim().chars().take(LONGEST_QUOTE).collect(),
            column: column.saturating_sub((whole.len() - bytes.len()) as u32),
        }
    }
}
