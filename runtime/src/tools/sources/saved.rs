//! Saves text that is in no file, so that a place in it can be opened.
//!
//! A copy lies in a folder that is named by its contents, so all processes and runs agree on its path.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, path};

use clift_frontend::place::SOURCE_NAME;
use clift_system::{files, permissions};

use crate::{compiler, settings};

const HASH_DIGITS: usize = 16;

/// A search must not take a copy for the file that a text came from. Clients name the entries of their caches so too.
pub fn is_name_of_copy(folder: &str) -> bool {
    folder.len() >= HASH_DIGITS && folder.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Gives nothing if no folder can be written. `name` is the one that the host or a directive gave the text.
pub fn save(name: &str, text: &[u8]) -> Option<PathBuf> {
    let own_name = Path::new(name).file_name().filter(|own| name != SOURCE_NAME && own.len() < 200);
    let within = Path::new(&blake3::hash(text).to_hex()[..HASH_DIGITS]).join(own_name.unwrap_or("program.cl".as_ref()));
    let in_cache = compiler::cache().map(|cache| cache.folder.join("sources"));
    settings::get().saved_sources.iter().chain(&in_cache).find_map(|folder| {
        let path = path::absolute(folder.join(&within)).ok()?;
        // The cache holds code that will be run, so it is made for this user alone.
        let is_private = Some(folder) == in_cache.as_ref();
        let written = if is_private { permissions::create_private_folder(folder) } else { Ok(()) };
        let written = written.and_then(|()| write_once(&path, text));
        written.inspect_err(|error| settings::log(format_args!("cannot write {}: {error}", path.display()))).ok()?;
        Some(path)
    })
}

/// The file appears by renaming, so no other process sees a part of it.
fn write_once(path: &Path, text: &[u8]) -> io::Result<()> {
    if path.is_file() && fs::read(path)? == text {
        return Ok(());
    }
    let folder = path.parent().expect("a copy is in a folder");
    fs::create_dir_all(folder)?;
    files::without_write_signals(|| {
        let mut file = tempfile::Builder::new().permissions(permissions::from_mode(0o644)).tempfile_in(folder)?;
        file.write_all(text)?;
        file.persist(path)?;
        Ok(())
    })
}
