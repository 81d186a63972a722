//! Compiles every `.cl` file under `library/` into units of bitcode, and writes the index that `src/library.rs` reads.

mod cache;
mod clang;
mod units;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use anyhow::{Result, bail};

use crate::cache::Cache;
use crate::units::Unit;

const LIBRARY: &str = "library";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={LIBRARY}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let generated = out.join("include");
    write_abi_headers(&generated)?;
    let header_folders = [PathBuf::from(LIBRARY), generated];

    let mut sources = Vec::new();
    find_sources(Path::new(LIBRARY), &mut sources)?;
    let compiled = compile_all(sources, &header_folders, &Cache::open(&out)?)?;
    write_library(compiled.into_values().flatten(), &out)
}

/// Writes the headers that declare what kernels share with the driver. Cargo runs this script again when they change.
fn write_abi_headers(folder: &Path) -> Result<()> {
    for header in clift_abi::headers() {
        let path = folder.join(header.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, header.text)?;
    }
    Ok(())
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_sources(&path, sources)?;
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            sources.push(path);
        }
    }
    Ok(())
}

fn compile_all(
    sources: Vec<PathBuf>,
    header_folders: &[PathBuf],
    cache: &Cache,
) -> Result<BTreeMap<PathBuf, Vec<Unit>>> {
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    let waiting = Mutex::new(sources);
    let next = || waiting.lock().unwrap().pop();
    let compiled = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some(source) = next() {
                    let make = || units::make(&clang::compile(&source, header_folders)?);
                    let units = cache.get_or_make(&source, header_folders, make);
                    compiled.lock().unwrap().push(units.map(|units| (source, units)));
                }
            });
        }
    });
    compiled.into_inner()?.into_iter().collect()
}

/// Writes the units and the names end to end, and an index of their spans, sorted by name.
fn write_library(units: impl Iterator<Item = Unit>, out: &Path) -> Result<()> {
    let mut bitcode = Vec::new();
    let mut spans = BTreeMap::new();
    for unit in units {
        let start = bitcode.len();
        bitcode.extend(unit.bitcode);
        for name in unit.names {
            if spans.insert(name.clone(), (start, bitcode.len())).is_some() {
                bail!("two files define {name}");
            }
        }
    }
    let mut names = String::new();
    let mut index = Vec::new();
    for (name, (start, end)) in spans {
        for word in [names.len(), names.len() + name.len(), start, end] {
            index.extend(u32::try_from(word)?.to_le_bytes());
        }
        names += &name;
    }
    fs::write(out.join("bitcode"), bitcode)?;
    fs::write(out.join("names"), names)?;
    Ok(fs::write(out.join("index"), index)?)
}
