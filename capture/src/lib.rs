//! A capture: one launch of a kernel, with its program and its memory, as a folder of files.
//!
//! A [`Capture`] serializes to the folder's `capture.json`, which `docs/replay.md` describes. Users keep captures, so
//! a later release may add keys, but must read what this one writes.

#![forbid(unsafe_code)]

mod capture;
mod file;
mod hex;
mod launch;
mod nth_launch;
mod number;
mod program;
mod read;
mod write;

pub use capture::{Capture, CheckLevel, Device, Ending, FAILURE_FILE, MANIFEST_FILE, Profile, VERSION};
pub use file::StoredFile;
pub use launch::{
    Access, Addressing, Argument, Contents, Filter, Image, ImageType, Launch, Memory, MemoryKind, Range, Sampler, Value,
};
pub use nth_launch::NthLaunch;
pub use number::{Scalar, ValueType, show_value};
pub use program::{Constant, Header, Program, Source};
pub use read::ReadError;
pub use write::{Folder, PROGRAM_FOLDER};
