//! Where the compiler's executable is, and which build of it belongs to this driver.
//!
//! Both are settled when the driver is loaded. Later the host may change its folder, or the package may be upgraded.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use object::elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{NativeEndian, ReadCache};

use crate::{protocol, system};

const PROGRAM: &str = "clift-compiler";

/// Stands for a compiler's executable, and for the code that talks to it. It is the same in every copy of one build.
pub type Identity = [u8; 32];

pub(crate) struct Installation {
    pub program: PathBuf,
    pub identity: Identity,
}

pub(crate) fn get() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
        let library = system::path_of_this_library();
        let program = library.canonicalize().unwrap_or(library).with_file_name(PROGRAM);
        Installation { identity: identity_of(&program), program }
    });
    &INSTALLATION
}

/// The executable holds clang, LLVM and the builtin library, so its contents decide every result.
pub fn identity_of(program: &Path) -> Identity {
    let contents = fingerprint(program).ok();
    blake3::hash(&protocol::encode(&(env!("CARGO_PKG_VERSION"), env!("CLIFT_SHARED_SOURCE_HASH"), contents))).into()
}

/// A file's size, and a hash of its contents. The linker has usually left one, which saves reading 100 MB.
fn fingerprint(program: &Path) -> io::Result<(u64, Vec<u8>)> {
    let mut file = File::open(program)?;
    let size = file.metadata()?.len();
    if let Some(id) = build_id(&file) {
        return Ok((size, id));
    }
    file.rewind()?;
    Ok((size, blake3::Hasher::new().update_reader(file)?.finalize().as_bytes().to_vec()))
}

fn build_id(file: &File) -> Option<Vec<u8>> {
    let data = &ReadCache::new(file);
    let endian = NativeEndian::default();
    let segments = FileHeader64::<NativeEndian>::parse(data).ok()?.program_headers(endian, data).ok()?;
    let mut notes = segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?).flatten().flatten();
    let note = notes.find(|note| note.name() == ELF_NOTE_GNU && note.n_type(endian) == NT_GNU_BUILD_ID)?;
    Some(note.desc().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_without_a_build_id_is_known_by_its_contents() {
        let folder = tempfile::tempdir().unwrap();
        let identity = |name: &str, contents: &str| {
            std::fs::write(folder.path().join(name), contents).unwrap();
            identity_of(&folder.path().join(name))
        };
        assert_eq!(identity("first", "one"), identity("second", "one"));
        assert_ne!(identity("first", "one"), identity("first", "two"));
    }
}
