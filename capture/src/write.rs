//! Writes a capture. Only new files are made, so nothing of the user's is ever replaced.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::capture::{Capture, FAILURE_FILE, MANIFEST_FILE};
use crate::file::StoredFile;

/// The subfolder for the program's files. The process that makes it is the one that may write the capture.
pub const PROGRAM_FOLDER: &str = "program";

/// A folder in which this process may write one capture.
pub struct Folder(PathBuf);

impl Folder {
    /// Whether a path names nothing, or an empty folder.
    pub fn is_vacant(path: &Path) -> bool {
        match fs::read_dir(path) {
            Ok(mut entries) => entries.next().is_none(),
            Err(_) => path.symlink_metadata().is_err(),
        }
    }

    /// Gives nothing if the folder has files already, or if another thread or process is faster.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        if !Self::is_vacant(path) {
            return Ok(None);
        }
        fs::create_dir_all(path)?;
        match fs::create_dir(path.join(PROGRAM_FOLDER)) {
            Ok(()) => Ok(Some(Self(path.into()))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Writes the files that have not been written yet, and then `capture.json`. So that file is whole or absent,
    /// whenever the process dies.
    pub fn save(&self, capture: &mut Capture) -> io::Result<()> {
        capture.editable_files().into_iter().try_for_each(|file| self.store(file))?;
        capture.data_files().into_iter().try_for_each(|file| self.store(file))?;
        let draft = format!("{MANIFEST_FILE}.new");
        self.create(&draft, (serde_json::to_string_pretty(capture)? + "\n").as_bytes())?;
        fs::rename(self.0.join(draft), self.0.join(MANIFEST_FILE))
    }

    /// Says why the folder has no capture.
    pub fn explain_failure(&self, sentence: &str) -> io::Result<()> {
        self.create(FAILURE_FILE, format!("{sentence}\n").as_bytes())
    }

    fn store(&self, file: &mut StoredFile) -> io::Result<()> {
        if file.blake3.is_empty() {
            self.create(&file.path, &file.bytes)?;
            file.blake3 = file.hash();
        }
        Ok(())
    }

    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.0.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(bytes)
    }
}
