//! Comments such as `// clift-ignore: race, uninitialized`.
//!
//! The words count anywhere in a line, since that may be in a host's language, or in one of its strings.

use crate::kind::Kind;
use crate::report::Report;
use crate::source_line::SourceLine;

const KEYWORD: &str = "clift-ignore";

/// The kinds that a line's comment names. It gives nothing if there is no such comment.
fn named_kinds(line: SourceLine) -> Option<Vec<Kind>> {
    let (_, rest) = line.text.split_once(KEYWORD)?;
    let list = rest.trim_start().strip_prefix(':').unwrap_or_default();
    let mut kinds = Vec::new();
    for item in list.split(',').map(str::trim) {
        let name = item.split(|it: char| !it.is_ascii_alphanumeric() && it != '-').next().unwrap_or_default();
        kinds.extend(name.parse::<Kind>());
        // What follows the last kind is the reason, which may have commas of its own.
        if name != item {
            break;
        }
    }
    Some(kinds)
}

pub(super) fn covers(report: &Report) -> bool {
    report.lines().filter_map(named_kinds).any(|kinds| kinds.contains(&report.kind))
}

/// A sentence for a report with a comment that was meant to suppress something, and cannot.
pub(crate) fn advice_on_comment(report: &Report) -> Option<String> {
    let line = report.lines().find(|&line| named_kinds(line).is_some_and(|kinds| kinds.is_empty()))?.line?;
    Some(format!("the comment on line {line} names no kind of report; write `{KEYWORD}: {}`", report.kind.name()))
}
