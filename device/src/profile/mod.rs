//! Profiles: TOML files that turn the CPU's description into that of a device which Clift stands in for.
//! `docs/profiles.md` describes their format.

mod file;
mod keys;
mod print;
mod read;
mod settle;

use std::ffi::OsStr;
use std::path::Path;

pub use file::ProfileError;
use file::ProfileFile;
pub use print::long_list;
use read::Request;

use crate::description::Description;

/// The name that stands for the CPU as it is. Every chain of bases ends with it.
pub const CPU_PROFILE: &str = "cpu";
/// The names and texts of the profiles that come with Clift. The first line of each is a comment that sums it up.
pub const SHIPPED_PROFILES: &[(&str, &str)] = &[
    ("gpu", include_str!("../../profiles/gpu.toml")),
    ("amd", include_str!("../../profiles/amd.toml")),
    ("intel", include_str!("../../profiles/intel.toml")),
    ("minimum", include_str!("../../profiles/minimum.toml")),
];
/// A longer chain of bases is taken for a circle.
const MOST_BASES: usize = 16;

/// A profile, fitted to what Clift can do on this machine.
#[derive(Clone, Debug)]
pub struct Profile {
    pub description: Description,
    /// A sentence for each thing that the profile asks for and does not get.
    pub left_out: Vec<String>,
}

impl Profile {
    /// Whether this is the name of a profile that comes with Clift. Anything else is a file's path.
    pub fn is_built_in(choice: &OsStr) -> bool {
        choice == CPU_PROFILE || shipped_text(choice).is_some()
    }

    /// Loads the profile with this name or path.
    pub fn load(choice: &OsStr, cpu: &Description) -> Result<Self, ProfileError> {
        if choice == CPU_PROFILE {
            return Ok(Self { description: cpu.clone(), left_out: Vec::new() });
        }
        let mut request = follow(&open(choice)?, cpu, 0)?;
        request.description.profile = Some(choice.to_string_lossy().into_owned());
        let (description, left_out) = settle::settle(request, cpu);
        Ok(Self { description, left_out })
    }

    /// A profile's text that states every key, and so depends on no base.
    pub fn to_toml(&self) -> String {
        print::print(&self.description)
    }
}

fn shipped_text(name: &OsStr) -> Option<&'static str> {
    SHIPPED_PROFILES.iter().find(|&&(shipped, _)| name == shipped).map(|&(_, text)| text)
}

fn open(choice: &OsStr) -> Result<ProfileFile, ProfileError> {
    let path = Path::new(choice);
    if let Some(text) = shipped_text(choice) {
        return Ok(ProfileFile::new(path, text.as_bytes()));
    }
    let bytes = std::fs::read(path).map_err(|error| {
        let names: Vec<_> = SHIPPED_PROFILES.iter().map(|&(name, _)| name).collect();
        let (path, names) = (path.display(), names.join(", "));
        ProfileError(format!("`{path}` is no profile's name ({names}, {CPU_PROFILE}) and cannot be read: {error}"))
    })?;
    Ok(ProfileFile::new(path, &bytes))
}

/// Applies a file to its base.
fn follow(file: &ProfileFile, cpu: &Description, depth: usize) -> Result<Request, ProfileError> {
    let entries = file.entries()?;
    let mut request = match entries.iter().find(|entry| entry.key() == "base") {
        None => follow(&open(OsStr::new("gpu"))?, cpu, depth)?,
        Some(entry) if entry.text()? == CPU_PROFILE => Request::new(cpu),
        Some(entry) if depth == MOST_BASES => return Err(entry.error("the profiles are each other's bases")),
        Some(entry) => {
            let name = OsStr::new(entry.text()?);
            let beside = file.path().with_file_name(name);
            let base = open(if Profile::is_built_in(name) { name } else { beside.as_os_str() });
            follow(&base.map_err(|error| entry.error(error))?, cpu, depth + 1)?
        }
    };
    request.apply(&entries)?;
    Ok(request)
}
