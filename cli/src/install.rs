//! `clift install` and `clift uninstall`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use clap_complete::Shell;
use clift_system::permissions;

use crate::files::{self, COMPILER, LIBRARY, LIBRARY_FOLDER, REGISTRATION};
use crate::manual;

#[derive(clap::Args)]
pub struct Destination {
    /// The tree that holds bin/clift and lib/clift
    #[arg(long, value_name = "FOLDER", default_value = "/usr/local")]
    prefix: PathBuf,
    /// The folder where the loader looks for .icd files
    #[arg(long, value_name = "FOLDER", default_value = files::SYSTEM_VENDORS)]
    vendors: PathBuf,
}

/// Each file of an installation, by what it holds.
enum InstalledFile {
    ThisCommand,
    /// The file of this name in the driver's folder.
    Driver(&'static str),
    ManualPage,
    Completions(Shell),
    Registration,
}

impl InstalledFile {
    fn mode(&self) -> u32 {
        if matches!(self, Self::ThisCommand | Self::Driver(COMPILER)) { 0o755 } else { 0o644 }
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Destination {
    /// The system's registration comes last, so that no program finds half a driver. The one beside the driver is for
    /// `clift run`.
    fn files(&self) -> Result<Vec<(PathBuf, InstalledFile)>> {
        let prefix = std::path::absolute(&self.prefix)?;
        let drivers = prefix.join(LIBRARY_FOLDER);
        let share = prefix.join("share");
        Ok(vec![
            (prefix.join("bin/clift"), InstalledFile::ThisCommand),
            (drivers.join(COMPILER), InstalledFile::Driver(COMPILER)),
            (drivers.join(LIBRARY), InstalledFile::Driver(LIBRARY)),
            (drivers.join(REGISTRATION), InstalledFile::Registration),
            (share.join("man/man1/clift.1"), InstalledFile::ManualPage),
            (share.join("bash-completion/completions/clift"), InstalledFile::Completions(Shell::Bash)),
            (share.join("fish/vendor_completions.d/clift.fish"), InstalledFile::Completions(Shell::Fish)),
            (share.join("zsh/site-functions/_clift"), InstalledFile::Completions(Shell::Zsh)),
            (self.vendors.join(REGISTRATION), InstalledFile::Registration),
        ])
    }

    /// `definition` is that of the whole command, for the manual page and the completions.
    pub fn install(&self, definition: &clap::Command) -> Result<()> {
        let library = std::path::absolute(&self.prefix)?.join(LIBRARY_FOLDER).join(LIBRARY);
        let mut loaded = Vec::new();
        for (path, contents) in self.files()? {
            let bytes = match contents {
                InstalledFile::ThisCommand => read(&std::env::current_exe()?)?,
                InstalledFile::Driver(name) => read(&files::library()?.with_file_name(name))?,
                InstalledFile::ManualPage => manual::page(definition.clone())?,
                InstalledFile::Completions(shell) => manual::completions(definition.clone(), shell),
                InstalledFile::Registration => files::registration_of(&library),
            };
            loaded.push((path, bytes, contents.mode()));
        }
        // Every user must be able to reach the driver.
        permissions::create_files_readable();
        for (path, bytes, mode) in loaded {
            let folder = path.parent().expect("a file is in a folder");
            let written = fs::create_dir_all(folder).and_then(|()| files::replace(&path, &bytes, mode));
            written.map_err(|error| explain("write", &path, error))?;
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

fn explain(verb: &str, path: &Path, error: io::Error) -> anyhow::Error {
    let denied = error.kind() == io::ErrorKind::PermissionDenied;
    let cure = if denied { "; run this as root, or use `clift run`, which needs no installation" } else { "" };
    anyhow::anyhow!("cannot {verb} {}: {error}{cure}", path.display())
}
