//! Finds the device that `--driver` names.

use std::ffi::OsStr;
use std::path::{self, Path};

use anyhow::{Context, Result, bail};

use crate::hostless::host::Host;
use crate::opencl::{self, LOADER, Library};
use crate::vendors::{FILENAMES, VENDORS};

pub fn open(choice: &OsStr, zeroes_memory: bool) -> Result<Host> {
    let path = Path::new(choice);
    let is_file = path.is_file();
    if is_file {
        // Each of the two common loaders takes a library in one of these.
        opencl::set_variable(VENDORS, path::absolute(path)?);
        opencl::set_variable(FILENAMES, path::absolute(path)?);
    }
    let wanted = choice.to_string_lossy().to_lowercase();
    let mut listed = String::new();
    for platform in Library::open(Path::new(LOADER)).context("cannot load the ICD loader")?.platforms_of_loader()? {
        let library = platform.library().unwrap_or_default();
        for device in platform.devices()? {
            let file = library.file_name().unwrap_or_default().display();
            let name = format!("{} in {file}", platform.full_name_of(device)?);
            if is_file || name.to_lowercase().contains(&wanted) {
                return Host::open(platform, device, zeroes_memory);
            }
            listed += &format!("\n  {name}");
        }
    }
    match choice.display() {
        choice if is_file => bail!("the loader finds no device in {choice}"),
        choice if listed.is_empty() => bail!("`{choice}` is no file, and the loader lists no device"),
        choice => bail!("`{choice}` is no file, and no part of a name that the loader lists:{listed}"),
    }
}
