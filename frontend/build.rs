//! Hashes the source that the driver and the compiler process share: the protocol and the kernel IR.
//!
//! Two builds with one version number may differ there, and must not talk to each other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut members = fs::read_dir(path)?.map(|member| Ok(member?.path())).collect::<io::Result<Vec<_>>>()?;
        members.sort();
        for member in members {
            hash_tree(&member, hasher)?;
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in ["src", "../ir/src"] {
        println!("cargo::rerun-if-changed={folder}");
        hash_tree(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=CLIFT_SHARED_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
