//! What a report holds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::kind::Kind;
use crate::source_line::SourceLine;

/// One kind of bug at one place in one kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
    /// The bug in a few words, such as "out-of-bounds write".
    pub title: String,
    /// It is empty for a mistake of the host that involves no kernel.
    pub kernel: String,
    #[serde(flatten)]
    pub side: Side,
    /// How often it happened. The other fields describe one of those times.
    pub count: u64,
    /// The name of the argument or variable.
    pub object: Option<String>,
    /// Where the access starts in its object, in bytes.
    pub offset: Option<i64>,
    /// The bytes of the access.
    pub size: Option<u64>,
    /// The other side of a race or a barrier, or the place that an undefined value came from.
    pub other: Option<Side>,
    pub launch: Option<Launch>,
    /// The whole report as text for people. [`Report::with_message`] makes it from the other fields.
    pub message: String,
    /// The driver sets this and the next two fields as the report leaves it.
    pub process: Option<Process>,
    /// What baselines and SARIF know the bug by. It stays the same when lines move.
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<SuppressedBy>,
    /// The tests in which the bug showed, where a test runner has said so.
    pub tests: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    /// The program and its arguments.
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SuppressedBy {
    Marker,
    Comment,
    File,
    Ignore,
    Baseline,
}

/// The launch in which a bug showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    /// These three have one number for each dimension.
    pub global_size: Vec<u64>,
    pub local_size: Vec<u64>,
    pub global_offset: Vec<u64>,
    /// The arguments that are numbers or vectors.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub value: String,
}

/// A work-item or a call of the host, and where it was.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Side {
    #[serde(flatten)]
    pub site: Site,
    /// The global id, with one number for each dimension.
    pub work_item: Option<Vec<u64>>,
    /// What happened there, as a sentence with no capital and no full stop.
    pub detail: String,
}

/// A place in the source, and what a kernel does there. Of a stopped kernel at most the line is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The text of the line. It is empty if that is unknown.
    pub source: String,
    pub access: Option<Access>,
    /// The calls and uses of macros that led here, the innermost first.
    pub stack: Vec<Frame>,
}

/// One call of a function, or one use of a macro.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Frame {
    /// What was called or used.
    pub name: String,
    pub is_macro: bool,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The text of the line. It is empty if that is unknown.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Atomic,
    Barrier,
    /// An asynchronous copy, or a wait for one.
    Copy,
    /// A use of a value that is no access of memory, as in a branch or in arithmetic.
    Use,
    /// The declaration of a variable.
    Declaration,
}

impl Report {
    /// A report that happened once, with no message yet.
    pub fn new(kind: Kind, title: impl Into<String>, kernel: impl Into<String>, side: Side) -> Self {
        Self {
            kind,
            title: title.into(),
            kernel: kernel.into(),
            side,
            count: 1,
            object: None,
            offset: None,
            size: None,
            other: None,
            launch: None,
            message: String::new(),
            process: None,
            fingerprint: String::new(),
            suppressed: None,
            tests: BTreeSet::new(),
        }
    }

    /// The site, and the other side's if there is one.
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        std::iter::once(&self.side).chain(&self.other).map(|side| &side.site)
    }

    /// Every line that the report shows: each site's, followed by those of its stack.
    pub fn lines(&self) -> impl Iterator<Item = SourceLine<'_>> {
        self.sites().flat_map(Site::lines)
    }
}

impl Site {
    pub fn own_line(&self) -> SourceLine<'_> {
        SourceLine { file: self.file.as_deref(), line: self.line, column: self.column, text: &self.source }
    }

    /// The site's line, and then those of its stack.
    pub fn lines(&self) -> impl Iterator<Item = SourceLine<'_>> {
        std::iter::once(self.own_line()).chain(self.stack.iter().map(Frame::own_line))
    }
}

impl Frame {
    pub fn own_line(&self) -> SourceLine<'_> {
        SourceLine { file: self.file.as_deref(), line: self.line, column: self.column, text: &self.source }
    }
}
