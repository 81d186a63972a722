//! `clift install` and `clift uninstall`.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::{self, COMPILER, LIBRARY, LIBRARY_FOLDER};

#[derive(clap::Args)]
pub struct Places {
    /// The tree that holds bin/clift and lib/clift
    #[arg(long, value_name = "FOLDER", default_value = "/usr/local")]
    prefix: PathBuf,
    /// The folder where the loader looks for .icd files
    #[arg(long, value_name = "FOLDER", default_value = files::VENDORS)]
    vendors: PathBuf,
}

impl Places {
    /// The command, the compiler, the library and its registration.
    fn paths(&self) -> Result<[PathBuf; 4]> {
        let prefix = std::path::absolute(&self.prefix)?;
        let folder = prefix.join(LIBRARY_FOLDER);
        Ok([prefix.join("bin/clift"), folder.join(COMPILER), folder.join(LIBRARY), self.vendors.join("clift.icd")])
    }

    pub fn install(&self) -> Result<()> {
        let [command, compiler, library, registration] = self.paths()?;
        let built = files::library()?;
        let read = |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        // The registration comes last, so that no program finds half a driver.
        let files = [
            (&command, read(&std::env::current_exe()?)?, 0o755),
            (&compiler, read(&built.with_file_name(COMPILER))?, 0o755),
            (&library, read(&built)?, 0o644),
            (&registration, [library.as_os_str().as_bytes(), b"\n"].concat(), 0o644),
        ];
        // SAFETY: it only sets this process's mask. Every user must be able to reach the driver.
        unsafe { libc::umask(0o022) };
        for (path, contents, mode) in files {
            replace(path, &contents, mode).map_err(|error| explain("write", path, error))?;
            println!("installed {}", path.display());
        }
        Ok(())
    }

    pub fn uninstall(&self) -> Result<()> {
        let mut removed = false;
        for path in self.paths()?.iter().rev() {
            match fs::remove_file(path) {
                Ok(()) => println!("removed {}", path.display()),
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => return Err(explain("remove", path, error)),
            }
            removed = true;
        }
        // It stays if something else was put there.
        let _ = fs::remove_dir(self.prefix.join(LIBRARY_FOLDER));
        if !removed {
            println!("Clift is not installed in {}", self.prefix.display());
        }
        Ok(())
    }
}

/// Renames a new file over the old one, which running programs may have mapped.
fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().expect("a file is in a folder");
    DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

fn explain(verb: &str, path: &Path, error: io::Error) -> anyhow::Error {
    let denied = error.kind() == io::ErrorKind::PermissionDenied;
    let cure = if denied { "; run this as root, or use `clift run`, which needs no installation" } else { "" };
    anyhow::anyhow!("cannot {verb} {}: {error}{cure}", path.display())
}
