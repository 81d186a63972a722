//! Keeps results on disk, one file for each job. Any failure here only costs time.
//!
//! Entries appear by renaming, so processes share a folder without locks. To bound its size without listing it at each
//! build, every writer adds a byte to a tally file for each block that it fills.
//!
//! The folder is the user's to choose, and may hold other files. Only the tally and the entries are ever changed or
//! removed, and their names are ones that nothing else would have.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use clift_system::{files, permissions};

use crate::checksum;
use crate::protocol::{self, Dependency, Found, Response};

const BLOCK: u64 = 4096;
const TALLY: &str = ".clift-cache-tally";
const SUFFIX: &str = ".clift-entry";

#[derive(Clone, Debug)]
pub struct CacheConfig {
    /// Made when it is first needed.
    pub folder: PathBuf,
    pub max_bytes: u64,
}

/// One file of the cache. Entries sort by their last use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CacheEntry {
    last_use: SystemTime,
    blocks: u64,
    path: PathBuf,
}

impl CacheConfig {
    fn path(&self, key: &blake3::Hash) -> PathBuf {
        self.folder.join(format!("{key}{SUFFIX}"))
    }

    pub(crate) fn get(&self, key: &blake3::Hash) -> Option<Response> {
        let response: Response = postcard::from_bytes(&self.read(key)?).ok()?;
        response.product.as_ref()?.dependencies()?.iter().all(is_unchanged).then_some(response)
    }

    pub(crate) fn put(&self, key: &blake3::Hash, response: &Response) -> io::Result<()> {
        self.write(key, &protocol::encode(response))
    }

    pub(crate) fn read(&self, key: &blake3::Hash) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let contents = checksum::strip(&bytes)?.strip_prefix(key.as_bytes())?;
        let _ = file.set_modified(SystemTime::now());
        Some(contents.to_vec())
    }

    pub(crate) fn write(&self, key: &blake3::Hash, contents: &[u8]) -> io::Result<()> {
        let bytes = checksum::append([key.as_bytes(), contents].concat());
        let blocks = (bytes.len() as u64).div_ceil(BLOCK);
        let limit = self.max_bytes / BLOCK;
        if blocks > limit {
            return Ok(());
        }
        permissions::create_private_folder(&self.folder)?;
        files::without_write_signals(|| {
            self.make_room(blocks, limit)?;
            // The name is that of an entry, so that what a killed writer leaves is removed in its turn.
            let mut file =
                tempfile::Builder::new().prefix(&format!("{key}.")).suffix(SUFFIX).tempfile_in(&self.folder)?;
            file.write_all(&bytes)?;
            file.persist(self.path(key))?;
            Ok(())
        })
    }

    /// Counts the blocks of a new entry, and removes old entries if that passes the limit.
    fn make_room(&self, blocks: u64, limit: u64) -> io::Result<()> {
        let mut tally = File::options().create(true).append(true).open(self.folder.join(TALLY))?;
        tally.write_all(&vec![0; blocks as usize])?;
        if tally.stream_position()? > limit {
            tally.set_len(self.shrink_to((limit - blocks) / 4 * 3)? + blocks)?;
        }
        Ok(())
    }

    /// The number of entries, and the bytes that they fill.
    pub fn usage(&self) -> io::Result<(usize, u64)> {
        self.entries().map(|entries| (entries.len(), entries.iter().map(|entry| entry.blocks * BLOCK).sum()))
    }

    pub fn clear(&self) -> io::Result<()> {
        let paths = self.entries()?.into_iter().map(|entry| entry.path).chain([self.folder.join(TALLY)]);
        let is_real = |error: &io::Error| error.kind() != io::ErrorKind::NotFound;
        paths.filter_map(|path| fs::remove_file(path).err()).find(is_real).map_or(Ok(()), Err)
    }

    /// The entry that was used longest ago comes first.
    fn entries(&self) -> io::Result<Vec<CacheEntry>> {
        if !self.folder.try_exists()? {
            return Ok(Vec::new());
        }
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| is_name_of_entry(&entry.file_name()))
            .filter_map(|entry| {
                let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
                let blocks = metadata.len().div_ceil(BLOCK);
                Some(CacheEntry { last_use: metadata.modified().ok()?, blocks, path: entry.path() })
            })
            .collect();
        entries.sort();
        Ok(entries)
    }

    /// Removes the entries that were used longest ago, and gives the blocks that remain.
    fn shrink_to(&self, blocks: u64) -> io::Result<u64> {
        let entries = self.entries()?;
        let mut total = entries.iter().map(|entry| entry.blocks).sum();
        for entry in entries {
            if total <= blocks {
                break;
            }
            // Another process may have been first.
            let _ = fs::remove_file(entry.path);
            total -= entry.blocks;
        }
        Ok(total)
    }
}

/// Whether a name is a key and the suffix, with or without the random letters of an entry that is being written.
fn is_name_of_entry(name: &OsStr) -> bool {
    let key = name.to_str().and_then(|name| name.strip_suffix(SUFFIX)?.split('.').next());
    key.is_some_and(|key| blake3::Hash::from_hex(key).is_ok())
}

fn is_unchanged(dependency: &Dependency) -> bool {
    let path = files::as_path(&dependency.path);
    match dependency.found {
        Found::Nothing => !path.exists(),
        Found::Folder => path.is_dir(),
        Found::File(_) => path.is_file() && fs::read(path).is_ok_and(|bytes| Found::file(&bytes) == dependency.found),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::protocol::{ByteBuf, CompiledProgram, Product};
    use crate::seeded;

    fn response(size: usize) -> Response {
        let bitcode = ByteBuf::from(vec![1; size]);
        let product = Product::Program(CompiledProgram { bitcode, ..CompiledProgram::default() });
        Response { log: "log".into(), product: Some(product) }
    }

    fn cache(folder: &tempfile::TempDir) -> CacheConfig {
        CacheConfig { folder: folder.path().into(), max_bytes: 20 * BLOCK }
    }

    #[test]
    fn the_folder_stays_within_its_size_and_keeps_foreign_files() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        let foreign = ["notes", "tally", "notes.clift-entry", &"0".repeat(64)].map(|name| folder.path().join(name));
        foreign.iter().for_each(|path| fs::write(path, "mine").unwrap());
        for round in 0..50u8 {
            let key = blake3::hash(&[round]);
            cache.put(&key, &response(10_000)).unwrap();
            assert_eq!(protocol::encode(&cache.get(&key).unwrap()), protocol::encode(&response(10_000)));
            let sizes = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
            assert!(sizes.sum::<u64>() <= cache.max_bytes);
        }
        cache.clear().unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), foreign.len());
        foreign.iter().for_each(|path| assert_eq!(fs::read_to_string(path).unwrap(), "mine"));
    }

    #[test]
    fn an_entry_with_a_right_checksum_must_still_be_whole_and_for_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        let key = blake3::hash(b"one");
        cache.put(&key, &response(20)).unwrap();
        let entry = fs::read(cache.path(&key)).unwrap();

        let body = checksum::strip(&entry).unwrap();
        for length in 0..=body.len() {
            fs::write(cache.path(&key), checksum::append(body[..length].to_vec())).unwrap();
            assert_eq!(cache.get(&key).is_some(), length == body.len(), "{length} of {} bytes", body.len());
        }

        let other_key = blake3::hash(b"two");
        fs::write(cache.path(&other_key), &entry).unwrap();
        assert!(cache.get(&other_key).is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_entry_is_a_miss(place: prop::sample::Index, flip in 1u8.., cut: bool) {
            let folder = tempfile::tempdir().unwrap();
            let cache = cache(&folder);
            let key = blake3::hash(b"");
            cache.put(&key, &response(20)).unwrap();
            let mut bytes = fs::read(cache.path(&key)).unwrap();
            if cut { bytes.truncate(place.index(bytes.len())) } else { *place.get_mut(&mut bytes) ^= flip }
            fs::write(cache.path(&key), &bytes).unwrap();
            prop_assert!(cache.get(&key).is_none());
        }
    }
}
