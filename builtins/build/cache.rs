//! Keeps each file's units under a hash of all that they depend on.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use blake3::Hasher;

use crate::clang;
use crate::units::Unit;

/// Names a folder that several checkouts may share.
const FOLDER_VARIABLE: &str = "CLIFT_LIBRARY_CACHE";

pub struct Cache {
    folder: PathBuf,
    /// Has read what decides how any file is compiled.
    tools: Hasher,
}

impl Cache {
    pub fn open(out: &Path) -> Result<Self> {
        let folder = std::env::var_os(FOLDER_VARIABLE).map_or_else(|| out.join("cache"), PathBuf::from);
        fs::create_dir_all(&folder)?;
        let mut tools = Hasher::new();
        tools.update(&clang::version()?).update(include_bytes!("clang.rs")).update(include_bytes!("units.rs"));
        Ok(Self { folder, tools })
    }

    pub fn get_or_make(
        &self,
        source: &Path,
        header_folders: &[PathBuf],
        make: impl FnOnce() -> Result<Vec<Unit>>,
    ) -> Result<Vec<Unit>> {
        let mut hasher = self.tools.clone();
        hash_with_headers(source, header_folders, &mut hasher, &mut BTreeSet::new())?;
        let path = self.folder.join(hasher.finalize().to_hex().as_str());
        let mut entry = File::options().read(true).append(true).create(true).open(path)?;
        // A second build waits for the first instead of repeating its work.
        entry.lock()?;
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        if let Ok(units) = postcard::from_bytes(&bytes) {
            return Ok(units);
        }
        let units = make().with_context(|| format!("cannot compile {}", source.display()))?;
        entry.set_len(0)?;
        entry.write_all(&postcard::to_stdvec(&units)?)?;
        Ok(units)
    }
}

/// Looks for a header where clang does: beside the file that includes it, and then in each folder.
fn hash_with_headers(
    path: &Path,
    folders: &[PathBuf],
    hasher: &mut Hasher,
    seen: &mut BTreeSet<PathBuf>,
) -> Result<()> {
    if !seen.insert(path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?) {
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    hasher.update(text.as_bytes());
    for name in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
        let mut candidates =
            iter::once(path.with_file_name(name)).chain(folders.iter().map(|folder| folder.join(name)));
        let header = candidates.find(|header| header.exists());
        let header = header.with_context(|| format!("cannot find {name}, which {} includes", path.display()))?;
        hash_with_headers(&header, folders, hasher, seen)?;
    }
    Ok(())
}
