//! Checking mode's reports, and the records in which the driver tells `clift run --check` of them.
//!
//! A [`Report`] serializes to the JSON that `docs/reports.md` describes, so its keys are a promise to users.

#![forbid(unsafe_code)]

mod escape;
mod kind;
mod source_line;

mod report;

mod identity;

pub mod suppression;

mod record;
mod text;

pub use escape::printable;
pub use identity::Key;
pub use kind::Kind;
pub use record::{Gap, Greeting, Launches, Level, Record, SourceFolders, StandIn};
pub use report::{Access, Argument, Frame, Launch, Process, Report, Side, Site, SuppressedBy};
pub use source_line::SourceLine;
pub use text::{Style, counted, tuple};
