//! The file system as one job sees it. Each path is read once, so the job is not upset by a file that changes meanwhile.

use std::path::Path;
use std::{fs, io};

use clift_frontend::protocol::{Dependency, Found, SeenFile, SeenFiles};
use clift_system::files;

#[derive(Default)]
pub struct Disk(SeenFiles);

impl Disk {
    /// What an earlier job saw.
    pub fn as_it_was(files: SeenFiles) -> Self {
        Self(files)
    }

    pub fn into_files(self) -> SeenFiles {
        self.0
    }

    /// The error is an `errno`.
    pub fn look_up(&mut self, path: &[u8]) -> &Result<SeenFile, i32> {
        let errno = |error: io::Error| files::error_number(&error);
        self.0.entry(path.to_vec().into()).or_insert_with(|| read(files::as_path(path)).map_err(errno))
    }

    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.0.values().flatten().filter_map(|file| Some(&file.contents.as_ref()?[..]))
    }

    pub fn dependencies(&self) -> Vec<Dependency> {
        let found = |file: &SeenFile| file.contents.as_ref().map_or(Found::Folder, |contents| Found::file(contents));
        let entries = self.0.iter().map(|(path, file)| (path.clone(), file.as_ref().map_or(Found::Nothing, found)));
        entries.map(|(path, found)| Dependency { path, found }).collect()
    }
}

/// Pipes and devices count as missing, since reading one may never end.
fn read(path: &Path) -> io::Result<SeenFile> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let contents = metadata.is_file().then(|| fs::read(path)).transpose()?.map(Into::into);
    Ok(SeenFile { identity: files::identity(&metadata), modified: files::modification_time(&metadata), contents })
}
