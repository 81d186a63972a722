//! Who owns a file, and who may use it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

/// Makes a folder and those above it, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn from_mode(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, from_mode(mode))
}

/// Lets every user read what this process creates from now on.
pub fn create_files_readable() {
    // SAFETY: it only sets this process's mask.
    unsafe { libc::umask(0o022) };
}

pub fn is_executable(file: &fs::Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// True for a folder like `/tmp`, where users who do not trust each other add files.
pub fn is_shared(folder: &fs::Metadata) -> bool {
    folder.mode() & libc::S_ISVTX != 0
}

/// True if this user owns the file, and no other may write to it.
pub fn is_ours_alone(file: &fs::Metadata) -> bool {
    file.uid() == user() && file.mode() & 0o022 == 0
}

pub(super) fn user() -> u32 {
    // SAFETY: `geteuid` has no requirements.
    unsafe { libc::geteuid() }
}
