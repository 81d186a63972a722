//! `clift install` and `clift uninstall`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::files::{self, COMPILER, LIBRARY, LIBRARY_FOLDER, REGISTRATION};
use crate::{manual, system};

#[derive(clap::Args)]
pub struct Places {
    /// The tree that holds bin/clift and lib/clift
    #[arg(long, value_name = "FOLDER", default_value = "/usr/local")]
    prefix: PathBuf,
    /// The folder where the loader looks for .icd files
    #[arg(long, value_name = "FOLDER", default_value = files::SYSTEM_VENDORS)]
    vendors: PathBuf,
}

/// What a file of the installation holds.
enum Contents {
    ThisCommand,
    /// The file of this name in the driver's folder.
    Driver(&'static str),
    ManualPage,
    Completions(Shell),
    Registration,
}

impl Contents {
    fn mode(&self) -> u32 {
        if matches!(self, Self::ThisCommand | Self::Driver(COMPILER)) { 0o755 } else { 0o644 }
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Places {
    /// The system's registration comes last, so that no program finds half a driver. The one beside the driver is for
    /// `clift run`.
    fn files(&self) -> Result<Vec<(PathBuf, Contents)>> {
        let prefix = std::path::absolute(&self.prefix)?;
        let drivers = prefix.join(LIBRARY_FOLDER);
        let share = prefix.join("share");
        Ok(vec![
            (prefix.join("bin/clift"), Contents::ThisCommand),
            (drivers.join(COMPILER), Contents::Driver(COMPILER)),
            (drivers.join(LIBRARY), Contents::Driver(LIBRARY)),
            (drivers.join(REGISTRATION), Contents::Registration),
            (share.join("man/man1/clift.1"), Contents::ManualPage),
            (share.join("bash-completion/completions/clift"), Contents::Completions(Shell::Bash)),
            (share.join("fish/vendor_completions.d/clift.fish"), Contents::Completions(Shell::Fish)),
            (share.join("zsh/site-functions/_clift"), Contents::Completions(Shell::Zsh)),
            (self.vendors.join(REGISTRATION), Contents::Registration),
        ])
    }

    /// `definition` is that of the whole command, for the manual page and the completions.
    pub fn install(&self, definition: &clap::Command) -> Result<()> {
        let library = std::path::absolute(&self.prefix)?.join(LIBRARY_FOLDER).join(LIBRARY);
        let mut loaded = Vec::new();
        for (path, contents) in self.files()? {
            let bytes = match contents {
                Contents::ThisCommand => read(&std::env::current_exe()?)?,
                Contents::Driver(name) => read(&files::library()?.with_file_name(name))?,
                Contents::ManualPage => manual::page(definition.clone())?,
                Contents::Completions(shell) => manual::completions(definition.clone(), shell),
                Contents::Registration => files::registration_of(&library),
            };
            loaded.push((path, bytes, contents.mode()));
        }
        // Every user must be able to reach the driver.
        system::create_files_readable();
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
