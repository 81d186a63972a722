//! Notices processes of a checked run that have lost the variables which select Clift, and have loaded another driver.
//!
//! Clift may not be in such a process at all, so the command looks from outside, at intervals. It misses a process that
//! ends between two looks, and one whose memory this user may not inspect.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clift_system::elf::LoadedFile;
use clift_system::processes;

use crate::files::LIBRARY;
use crate::vendors::{FILENAMES, VENDORS};

/// Other drivers take longer than this to load and build a program.
const INTERVAL: Duration = Duration::from_millis(20);
/// Among many processes the pause is this many times as long as the look, so that looking stays cheap.
const PAUSE_PER_LOOK: u32 = 50;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub program: String,
    pub driver: PathBuf,
}

pub struct Lookout {
    /// Dropping this ends the thread.
    running: Sender<()>,
    thread: JoinHandle<BTreeSet<Sighting>>,
}

impl Lookout {
    /// `vendors` is the value of the variable that selects Clift. The run is the process `root` and its descendants.
    pub fn start(vendors: &Path, root: u32) -> io::Result<Self> {
        let selection = [VENDORS.as_bytes(), b"=", vendors.as_os_str().as_encoded_bytes()].concat();
        let (running, ended) = mpsc::channel();
        let thread = thread::Builder::new().name("lookout".into()).spawn(move || {
            let mut scanner = Scanner { root, selection, ..Scanner::default() };
            let mut pause = INTERVAL;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = INTERVAL.max(scanner.look() * PAUSE_PER_LOOK).min(10 * INTERVAL);
            }
            scanner.sightings
        })?;
        Ok(Self { running, thread })
    }

    pub fn finish(self) -> Vec<Sighting> {
        drop(self.running);
        self.thread.join().expect("the lookout does not panic").into_iter().collect()
    }
}

#[derive(Default)]
struct Scanner {
    root: u32,
    /// The string in a process's environment that selects Clift.
    selection: Vec<u8>,
    is_driver: HashMap<PathBuf, bool>,
    sightings: BTreeSet<Sighting>,
}

impl Scanner {
    fn has_lost_selection(&self, process: u32) -> bool {
        processes::first_environment(process).is_some_and(|environment| {
            let adds_drivers = environment.iter().any(|string| string.starts_with(FILENAMES.as_bytes()));
            adds_drivers || !environment.contains(&self.selection)
        })
    }

    /// Gives the time that it took to list the processes and their files.
    fn look(&mut self) -> Duration {
        let began = Instant::now();
        let members = processes::descendants(self.root).into_iter().chain([self.root]);
        let strays = members.filter(|&process| process != std::process::id() && self.has_lost_selection(process));
        let strays: Vec<_> = strays.map(|id| (processes::name(id), processes::loaded_code(id))).collect();
        let time = began.elapsed();
        for (program, files) in strays {
            for file in files {
                if *self.is_driver.entry(file.clone()).or_insert_with(|| is_other_driver(&file)) {
                    self.sightings.insert(Sighting { program: program.clone(), driver: file });
                }
            }
        }
        time
    }
}

/// Every driver exports the function by which a loader finds its platforms. So does a loader, and a library that has one
/// built in, but those also hold the name of the loader's variable.
fn is_other_driver(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with(LIBRARY) || name.starts_with("libOpenCL") {
        return false;
    }
    let Ok(file) = LoadedFile::open(path) else { return false };
    file.exports("clGetExtensionFunctionAddress") && memchr::memmem::find(file.bytes(), VENDORS.as_bytes()).is_none()
}
