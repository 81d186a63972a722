//! The top level of `capture.json`.

use serde::{Deserialize, Serialize};

use crate::file::StoredFile;
use crate::launch::Launch;
use crate::program::Program;

/// The version of the format that this release writes.
pub const VERSION: u64 = 1;
pub const MANIFEST_FILE: &str = "capture.json";
/// In place of a capture, a folder may hold this file, which says why there is none.
pub const FAILURE_FILE: &str = "failure.txt";

#[derive(Clone, Serialize, Deserialize)]
pub struct Capture {
    #[serde(rename = "clift_capture")]
    pub version: u64,
    #[serde(flatten)]
    pub launch: Launch,
    pub program: Program,
    pub device: Device,
    #[serde(flatten)]
    pub ending: Ending,
    /// A sentence for each known reason why a replay may differ from the launch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// What the launch ran on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub profile: Option<Profile>,
    pub seed: u32,
    pub check: Option<CheckLevel>,
    /// The context made local and private memory start as zeros.
    #[serde(default)]
    pub zeroes_memory: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Profile {
    /// The name of a profile that comes with Clift.
    Shipped(String),
    File(StoredFile),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckLevel {
    Bounds,
    All,
    Strict,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "ending", rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// A fault or the timeout stopped the launch.
    Failed {
        error: String,
    },
    /// The process ended during the launch.
    Unfinished,
}

impl Capture {
    /// The files that a user may change before a replay: the program's, and the profile.
    pub(crate) fn editable_files(&mut self) -> Vec<&mut StoredFile> {
        let mut files = self.program.files();
        if let Some(Profile::File(file)) = &mut self.device.profile {
            files.push(file);
        }
        files
    }

    /// The files that hold the bytes of memory.
    pub(crate) fn data_files(&mut self) -> Vec<&mut StoredFile> {
        let contents = self.launch.memory.iter_mut().filter_map(|memory| memory.contents.as_mut());
        contents.flat_map(|it| [Some(&mut it.input), it.written.as_mut(), it.output.as_mut()]).flatten().collect()
    }
}
