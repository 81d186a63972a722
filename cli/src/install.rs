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

/// A file of the installation: where it goes, its mode, and how to get its contents.
type Item = (PathBuf, u32, Box<dyn FnOnce() -> Result<Vec<u8>>>);

fn item(path: PathBuf, mode: u32, contents: impl FnOnce() -> Result<Vec<u8>> + 'static) -> Item {
    (path, mode, Box::new(contents))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Places {
    /// The registration comes last, so that no program finds half a driver.
    fn files(&self) -> Result<[Item; 8]> {
        let prefix = std::path::absolute(&self.prefix)?;
        let (drivers, share) = (prefix.join(LIBRARY_FOLDER), prefix.join("share"));
        let driver = |name, mode| item(drivers.join(name), mode, move || read(&files::library()?.with_file_name(name)));
        let completions = |path, shell| item(share.join(path), 0o644, move || Ok(manual::completions(shell)));
        let registration = [drivers.join(LIBRARY).as_os_str().as_bytes(), b"\n"].concat();
        Ok([
            item(prefix.join("bin/clift"), 0o755, || read(&std::env::current_exe()?)),
            driver(COMPILER, 0o755),
            driver(LIBRARY, 0o644),
            item(share.join("man/man1/clift.1"), 0o644, || Ok(manual::page()?)),
            completions("bash-completion/completions/clift", Shell::Bash),
            completions("fish/vendor_completions.d/clift.fish", Shell::Fish),
            completions("zsh/site-functions/_clift", Shell::Zsh),
            item(self.vendors.join("clift.icd"), 0o644, || Ok(registration)),
        ])
    }

    pub fn install(&self) -> Result<()> {
        let load = |(path, mode, contents): Item| Ok((path, contents()?, mode));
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
        for (path, ..) in self.files()?.iter().rev() {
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
