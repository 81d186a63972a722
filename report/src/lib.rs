//! Checking mode's reports, and the records in which the driver tells `clift run --check` of them.
//!
//! A [`Report`] serializes to the JSON that `docs/checking.md` describes, so its keys are a promise to users.

#![forbid(unsafe_code)]

mod kind;
mod record;

pub use kind::Kind;
pub use record::{Greeting, Launches, Level, Record, StandIn};
use serde::{Deserialize, Serialize};

/// One kind of bug at one place in one kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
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
    /// The other side of a race or a barrier.
    pub other: Option<Side>,
    /// The whole report as text for people.
    pub message: String,
}

/// A work-item, and where it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    #[serde(flatten)]
    pub site: Site,
    /// The global id, with one number for each dimension.
    pub work_item: Option<Vec<u64>>,
}

/// A place in a kernel's source, and what the kernel does there. Of a stopped kernel at most the line is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The text of the line. It is empty if that is unknown.
    pub source: String,
    pub access: Option<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Atomic,
    Barrier,
}

/// Reports with the same key are about the same bug, and are shown as one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    kind: Kind,
    kernel: String,
    site: Site,
}

impl Report {
    pub fn key(&self) -> Key {
        Key { kind: self.kind, kernel: self.kernel.clone(), site: self.side.site.clone() }
    }
}
