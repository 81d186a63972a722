//! The folder in which processes leave their coverage, and from which the command reads it.
//!
//! | File | Holds |
//! |---|---|
//! | `PROGRAM.map` | A program's [`CoverageMap`] as JSON, with the paths and lines of real files. `PROGRAM` is its hash. |
//! | `PROGRAM.PROCESS.counts` | The counters of that program in one process, which adds to them after each launch |
//! | `stopped` | A line with the kernel's name for each launch that did not end |
//! | `lost` | Nothing. It is there if a process could not write one of the others. |
//!
//! No two processes change one file but by appending, so the folder may be shared over a network.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::{fs, process};

use clift_frontend::coverage::CoverageMap;
use clift_system::counters::FileCounters;
use clift_system::fork::PerProcess;
use clift_system::{clock, files, permissions};

const MAP: &str = "map";
const COUNTS: &str = "counts";
const STOPPED: &str = "stopped";
const LOST: &str = "lost";

/// Gives the name by which the folder knows the program.
pub(super) fn add_program(folder: &Path, map: &CoverageMap) -> io::Result<String> {
    let json = serde_json::to_vec(map)?;
    let program = blake3::hash(&json).to_hex()[..32].to_owned();
    let path = folder.join(format!("{program}.{MAP}"));
    if !path.exists() {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(permissions::from_mode(0o644)).tempfile_in(folder)?;
        files::without_write_signals(|| file.write_all(&json))?;
        file.persist(path)?;
    }
    Ok(program)
}

/// This process's counters of a program.
pub(super) fn open_counters(folder: &Path, program: &str, count: usize) -> io::Result<FileCounters> {
    // Processes on other machines may have the same id.
    static PROCESS: PerProcess<String> = PerProcess::new();
    let process = PROCESS.get(|| format!("{}-{:x}", process::id(), clock::now()));
    FileCounters::open(&folder.join(format!("{program}.{process}.{COUNTS}")), count)
}

pub(super) fn note_stopped_launch(folder: &Path, kernel: &str) -> io::Result<()> {
    files::append(&folder.join(STOPPED), format!("{kernel}\n").as_bytes())
}

/// An empty file can mostly be made where a disk is full, or the size of files is limited.
pub(super) fn note_loss(folder: &Path) -> io::Result<()> {
    files::append(&folder.join(LOST), b"")
}

/// What went wrong in the processes that wrote a folder.
#[derive(Default)]
pub struct Mishaps {
    /// The launches of each kernel that were stopped, and so are not counted.
    pub stopped: BTreeMap<String, u64>,
    pub has_lost_data: bool,
}

/// Calls `visit` with each program's map and its counters, summed over all processes.
pub fn read(folder: &Path, mishaps: &mut Mishaps, mut visit: impl FnMut(&CoverageMap, &[u64])) -> io::Result<()> {
    let mut programs = BTreeMap::<String, Vec<u64>>::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match name.split('.').collect::<Vec<_>>()[..] {
            [program, MAP] => _ = programs.entry(program.into()).or_default(),
            [program, _, COUNTS] => add_counters(programs.entry(program.into()).or_default(), &read_file(&path)?),
            [STOPPED] => {
                let kernels = String::from_utf8_lossy(&read_file(&path)?).into_owned();
                kernels.lines().for_each(|kernel| *mishaps.stopped.entry(kernel.into()).or_default() += 1);
            }
            [LOST] => mishaps.has_lost_data = true,
            _ => {}
        }
    }
    for (program, counters) in programs {
        let path = folder.join(format!("{program}.{MAP}"));
        let map = serde_json::from_slice(&read_file(&path)?).ok().filter(CoverageMap::is_well_formed);
        let damaged = || io::Error::other(format!("{} is damaged, or from another release of Clift", path.display()));
        visit(&map.ok_or_else(damaged)?, &counters);
    }
    Ok(())
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

/// A process that died as it made its file leaves a short one, to which it had added nothing yet.
fn add_counters(totals: &mut Vec<u64>, bytes: &[u8]) {
    let (counters, _) = bytes.as_chunks();
    totals.resize(totals.len().max(counters.len()), 0);
    for (total, &counter) in totals.iter_mut().zip(counters) {
        *total = total.wrapping_add(u64::from_ne_bytes(counter));
    }
}
