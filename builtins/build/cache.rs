//! Keeps each file's units under a hash of all that they depend on.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use blake3::Hasher;

use crate::units::Unit;
use crate::{LIBRARY, clang};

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

    pub fn get_or_make(&self, source: &Path, make: impl FnOnce() -> Result<Vec<Unit>>) -> Result<Vec<Unit>> {
        let mut hasher = self.tools.clone();
        hash_with_headers(source, &mut hasher, &mut BTreeSet::new())?;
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

fn hash_with_headers(path: &Path, hasher: &mut Hasher, seen: &mut BTreeSet<PathBuf>) -> Result<()> {
    if !seen.insert(path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?) {
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    hasher.update(text.as_bytes());
    for name in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
        let beside = path.with_file_name(name);
        let header = if beside.exists() { beside } else { Path::new(LIBRARY).join(name) };
        hash_with_headers(&header, hasher, seen)?;
    }
    Ok(())
}
