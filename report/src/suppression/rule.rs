//! A description of reports by kind, kernel, file and line.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::kind::Kind;
use crate::report::Report;
use crate::source_line::SourceLine;

/// It covers the reports that match all that it has. In `kernel` and `file`, `*` stands for any text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rule {
    pub(super) kind: Option<Kind>,
    pub(super) kernel: Option<String>,
    /// The last parts of a path.
    pub(super) file: Option<String>,
    pub(super) line: Option<u32>,
}

/// Reads `KIND[:KERNEL]`, where `KERNEL` is the start of a name.
impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, kernel_prefix) = text.split_once(':').unwrap_or((text, ""));
        Ok(Self { kind: Some(kind.parse()?), kernel: Some(format!("{kernel_prefix}*")), ..Self::default() })
    }
}

impl Rule {
    pub fn covers(&self, report: &Report) -> bool {
        self.kind.is_none_or(|kind| kind == report.kind)
            && self.kernel.as_ref().is_none_or(|pattern| WildMatch::new(pattern).matches(&report.kernel))
            && report.lines().any(|line| self.covers_place(line))
    }

    fn covers_place(&self, place: SourceLine) -> bool {
        self.line.is_none_or(|line| place.line == Some(line))
            && self.file.as_ref().is_none_or(|pattern| place.file.is_some_and(|path| ends_like(path, pattern)))
    }
}

fn ends_like(path: &str, pattern: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    WildMatch::new(pattern).matches(path) || WildMatch::new(&format!("*/{pattern}")).matches(path)
}
