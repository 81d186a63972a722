//! A file that `capture.json` refers to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StoredFile {
    /// Relative to the capture's folder.
    pub path: String,
    /// The hash of the bytes as they were captured. It is empty until the file has been written.
    pub(crate) blake3: String,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl StoredFile {
    /// A file that has not been written yet.
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), blake3: String::new(), bytes: bytes.into() }
    }

    pub(crate) fn hash(&self) -> String {
        blake3::hash(&self.bytes).to_string()
    }
}
