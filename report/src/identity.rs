//! When two reports are about the same bug: within one run by their [`Key`], and across changes of the source by their
//! fingerprints.

use serde_json::{Value, json};

use crate::kind::Kind;
use crate::report::{Report, Site};
use crate::source_line::SourceLine;

/// Reports with the same key are about the same bug, and are shown as one. Keys sort by file and line.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// They are sorted, so that it does not matter which side came upon the other.
    sites: Vec<Site>,
    kind: Kind,
    kernel: String,
    /// Where no line is known, only this tells two bugs apart. Otherwise it is empty.
    title: String,
}

impl Report {
    pub fn key(&self) -> Key {
        // `a[i] += 1` reads and writes at one place. A line that races with another does so in several pairs of columns.
        let has_two_sides = self.other.is_some();
        let essence =
            |site: &Site| Site { access: None, column: site.column.filter(|_| !has_two_sides), ..site.clone() };
        let mut sites: Vec<_> = self.sites().map(essence).collect();
        sites.sort();
        let title = if self.side.site.line.is_none() { self.title.clone() } else { String::new() };
        Key { sites, kind: self.kind, kernel: self.kernel.clone(), title }
    }
}

impl Key {
    /// A hash of the key, with the text of each line in place of its number. Baselines store it, so a change to this
    /// function needs a new version of their format.
    pub fn fingerprint(&self) -> String {
        let landmarks = |site: &Site| {
            let lines = site.lines().filter(|line| line.line.is_some()).map(landmark);
            // A call in a host without debug information is known only by the names of its frames, which hold addresses.
            let names = site.stack.iter().filter(|_| site.line.is_none()).map(|frame| json!(frame.name));
            lines.chain(names).collect::<Value>().to_string()
        };
        let mut sites: Vec<_> = self.sites.iter().map(landmarks).collect();
        sites.sort();
        let text = json!([self.kind.name(), self.kernel, self.title, sites]).to_string();
        blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
    }
}

/// Describes a place by what survives when lines move, are indented or get comments. Where the file cannot be read, that
/// would not tell equal lines apart, so the numbers stay.
fn landmark(place: SourceLine) -> Value {
    let lines = place.read_up_to().unwrap_or_default();
    let Some((line, earlier)) = lines.split_last() else {
        return json!({ "code": code(place.text), "line": place.line, "column": place.column });
    };
    let own_code = code(line);
    let is_outside = |line: &&String| line.starts_with('}') || line.contains("kernel void");
    let same_function = earlier.iter().rev().take_while(|line| !is_outside(line));
    let equal_lines_before = same_function.filter(|other| code(other) == own_code).count();
    let before_column = place.column.and_then(|column| line.get(..(column as usize).checked_sub(1)?));
    json!([file_name(place), own_code, equal_lines_before, before_column.map(|text| code(text).len())])
}

/// The folder differs between machines.
fn file_name(place: SourceLine<'_>) -> Option<&str> {
    place.file?.rsplit('/').next()
}

/// A line of C without its comments and its white space.
fn code(line: &str) -> String {
    let mut code = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else {
            let length = if matches!(first, '"' | '\'') { literal_length(rest, first) } else { first.len_utf8() };
            code.extend(rest[..length].split_whitespace());
            rest = &rest[length..];
        }
    }
    code
}

/// The bytes of the string or character literal that `text` starts with.
fn literal_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return index + 1;
        } else if character == '\\' {
            characters.next();
        }
    }
    text.len()
}
