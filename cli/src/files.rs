//! Where Clift's own files are, and how the command writes files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clift_system::files::without_write_signals;
use clift_system::permissions;
use tempfile::TempDir;

pub const LIBRARY: &str = "libclift.so";
/// It always lies beside the library.
pub const COMPILER: &str = "clift-compiler";
/// The library's folder in an installed tree.
pub const LIBRARY_FOLDER: &str = "lib/clift";
/// Its folder in the wheel, since `pip install --target` drops a folder named `lib`.
pub const WHEEL_LIBRARY_FOLDER: &str = "libexec/clift";
/// The file that names the library to a loader.
pub const REGISTRATION: &str = "clift.icd";
/// Where loaders look for such files.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// The driver that belongs to this command: beside it in a build folder, or in the same installed tree.
pub fn library() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find this command's own file")?;
    let beside = command.with_file_name(LIBRARY);
    let [in_wheel, installed] =
        [WHEEL_LIBRARY_FOLDER, LIBRARY_FOLDER].map(|folder| command.with_file_name("..").join(folder).join(LIBRARY));
    [&beside, &installed, &in_wheel].into_iter().find_map(|path| path.canonicalize().ok()).with_context(|| {
        format!(
            "the driver is neither at {} nor at {}; build or install Clift again",
            beside.display(),
            installed.display()
        )
    })
}

/// The contents of an `.icd` file.
pub fn registration_of(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// A file for a run's results is made before the program starts, so that a bad path wastes no run.
pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Renames a new file over the old one, which running programs may be reading or have mapped.
pub fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().expect("a file is in a folder"))?;
    without_write_signals(|| file.write_all(contents))?;
    permissions::set_mode(file.path(), mode)?;
    file.persist(path)?;
    Ok(())
}

/// A new folder with a random name, and with this mode whatever the umask.
pub fn temporary_folder(prefix: &str, mode: u32) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix(prefix).permissions(permissions::from_mode(0o700)).tempdir()?;
    permissions::set_mode(folder.path(), mode)?;
    Ok(folder)
}
