//! `clift install` and `clift uninstall`.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::files::{self, COMPILER, LIBRARY, LIBRARY_FOLDER};
use crate::manual;

#[derive(clap::Args)]
pub struct Places {
    /// The tree that holds bin/clift and lib/clift
    #[arg(long, value_name = "FOLDER", default_value = "/usr/local")]
    prefix: PathBuf,
    /// The folder where the loader looks for .icd files
    #[arg(long, value_name = "FOLDER", default_value = files::VENDORS)]
    vendors: PathBuf,
}

enum Contents {
    Program(PathBuf),
    Data(Vec<u8>),
    Driver(&'static str),
}

impl Places {
    /// The registration comes last, so that no program finds half a driver.
    fn files(&self) -> Result<[(PathBuf, Contents); 8]> {
        let prefix = std::path::absolute(&self.prefix)?;
        let driver = |name| (prefix.join(LIBRARY_FOLDER).join(name), Contents::Driver(name));
        let shared = |path, bytes| (prefix.join("share").join(path), Contents::Data(bytes));
        let registration = [driver(LIBRARY).0.as_os_str().as_bytes(), b"\n"].concat();
        Ok([
            (prefix.join("bin/clift"), Contents::Program(std::env::current_exe()?)),
            driver(COMPILER),
            driver(LIBRARY),
            shared("man/man1/clift.1", manual::page()?),
            shared("bash-completion/completions/clift", manual::completions(Shell::Bash)),
            shared("fish/vendor_completions.d/clift.fish", manual::completions(Shell::Fish)),
            shared("zsh/site-functions/_clift", manual::completions(Shell::Zsh)),
            (self.vendors.join("clift.icd"), Contents::Data(registration)),
        ])
    }

    pub fn install(&self) -> Result<()> {
        let built = files::library()?;
        let read = |path: PathBuf| fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
        let load = |(path, contents)| match contents {
            Contents::Program(source) => Ok((path, read(source)?, 0o755)),
            Contents::Driver(name) => {
                Ok((path, read(built.with_file_name(name))?, if name == LIBRARY { 0o644 } else { 0o755 }))
            }
            Contents::Data(bytes) => Ok((path, bytes, 0o644)),
        };
        let files = self.files()?.into_iter().map(load).collect::<Result<Vec<_>>>()?;
        // SAFETY: it only sets this process's mask. Every user must be able to reach the driver.
        unsafe { libc::umask(0o022) };
        for (path, contents, mode) in files {
            replace(&path, &contents, mode).map_err(|error| explain("write", &path, error))?;
            println!("installed {}", path.display());
        }
        Ok(())
    }

    pub fn uninstall(&self) -> Result<()> {
        let mut removed = false;
        for (path, _) in self.files()?.iter().rev() {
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
