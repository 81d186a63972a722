//! Makes Clift the platform that a program gets, whichever ICD loader the program has.
//!
//! A folder of `.icd` files in `OCL_ICD_VENDORS` is the one choice that all loaders understand. That folder must be
//! readable by every user who can read the driver, must last as long as any program that was started with it, and must be
//! safe from other users. The driver's own folder is all that, so it is the first choice.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use clift_system::permissions;

use crate::files::{self, REGISTRATION};

pub const VENDORS: &str = "OCL_ICD_VENDORS";
/// Libraries that a loader adds to those of the folder, and lists first.
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
/// The folder that ocl-icd reads where [`VENDORS`] is unset.
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const TEMPORARY_PREFIX: &str = "clift-vendors-";

/// Gives the value of [`VENDORS`].
pub fn select(command: &mut Command, library: &Path) -> PathBuf {
    command.env_remove(FILENAMES).env_remove(VENDOR_PATH).env_remove("OCL_ICD_DEFAULT_PLATFORM");
    // The loader in pyopencl's wheel adds the drivers that were installed into it. Unsorted, they come after Clift.
    command.env("OCL_ICD_PLATFORM_SORT", "none");
    let place = beside(library).or_else(|| temporary_folder(library)).unwrap_or_else(|| {
        // Nothing can be written. ocl-icd takes a library in place of a folder, and Khronos' loader takes it here.
        command.env(FILENAMES, library);
        library.to_owned()
    });
    command.env(VENDORS, &place);
    place
}

/// The `.icd` files of a folder.
pub fn registrations_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| is_registration(path)).collect()
}

pub fn is_registration(path: &Path) -> bool {
    path.extension() == Some(OsStr::new("icd"))
}

fn is_registered(folder: &Path, library: &Path) -> bool {
    fs::read(folder.join(REGISTRATION)).is_ok_and(|text| text == files::registration_of(library))
}

fn register(folder: &Path, library: &Path) -> bool {
    files::replace(&folder.join(REGISTRATION), &files::registration_of(library), 0o644).is_ok()
}

/// An installation has its registration already. A build folder, a wheel or a tree that was moved gets it now.
fn beside(library: &Path) -> Option<PathBuf> {
    let folder = library.parent()?;
    let has_others = registrations_in(folder).iter().any(|path| !path.ends_with(REGISTRATION));
    let is_suitable = !has_others && !permissions::is_shared(&folder.metadata().ok()?);
    (is_suitable && (is_registered(folder, library) || register(folder, library))).then(|| folder.to_owned())
}

/// One folder for each user and driver, which later runs find again. Its name is random, so that nobody can plant it, and
/// it stays, so that nobody can put another in its place while a program still has the name.
fn temporary_folder(library: &Path) -> Option<PathBuf> {
    let parent = std::path::absolute(env::temp_dir()).ok()?;
    let is_from_earlier_run = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && permissions::is_ours_alone(&folder))
            && is_registered(&entry.path(), library)
    };
    if let Some(entry) = fs::read_dir(&parent).into_iter().flatten().flatten().find(is_from_earlier_run) {
        return Some(entry.path());
    }
    let folder = files::temporary_folder(TEMPORARY_PREFIX, 0o755).ok()?;
    register(folder.path(), library).then(|| folder.keep())
}
