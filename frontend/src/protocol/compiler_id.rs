//! Tells one build of the compiler from every other.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use clift_system::elf;

use super::framing::encode;

/// Stands for a compiler's executable, and for the code that talks to it. It is the same in every copy of one build.
pub type CompilerId = [u8; 32];

/// The executable holds clang, LLVM and the builtin library, so its contents decide every result.
pub fn compiler_id(program: &Path) -> CompilerId {
    let contents = fingerprint(program).ok();
    blake3::hash(&encode(&(env!("CARGO_PKG_VERSION"), env!("CLIFT_SHARED_SOURCE_HASH"), contents))).into()
}

/// A file's size, and a hash of its contents. The linker is asked to leave one, which saves reading 100 MB.
fn fingerprint(program: &Path) -> io::Result<(u64, Vec<u8>)> {
    let mut file = File::open(program)?;
    let size = file.metadata()?.len();
    if let Some(id) = elf::build_id(&file) {
        return Ok((size, id));
    }
    file.rewind()?;
    Ok((size, blake3::Hasher::new().update_reader(file)?.finalize().as_bytes().to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_without_a_build_id_is_known_by_its_contents() {
        let folder = tempfile::tempdir().unwrap();
        let id = |name: &str, contents: &str| {
            std::fs::write(folder.path().join(name), contents).unwrap();
            compiler_id(&folder.path().join(name))
        };
        assert_eq!(id("first", "one"), id("second", "one"));
        assert_ne!(id("first", "one"), id("first", "two"));
    }
}
