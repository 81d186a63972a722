//! Coverage: gives each thread of a launch counters of its own, and adds them to a file when the launch has ended.

pub mod folder;
mod places;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clift_frontend::coverage::CoverageMap;
use clift_system::counters::FileCounters;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::sources::Sources;
use crate::settings;

/// The unused words on either side of a thread's counters, which keep other threads' data off their cache lines.
const PADDING: usize = 16;

pub(crate) struct ProgramCoverage {
    counters: usize,
    /// The folder for data and the program's name there, unless its map could not be written.
    home: Option<(&'static Path, String)>,
    totals: PerProcess<Option<FileCounters>>,
}

impl ProgramCoverage {
    /// Writes the program's map at once, so that it is known even if it is never launched.
    pub fn new(mut map: CoverageMap, sources: &Sources) -> Arc<Self> {
        let counters = map.counters as usize;
        places::move_to_real_files(&mut map, sources);
        let home = settings::get().coverage_dir.as_deref().and_then(|folder| {
            let program = unless_lost(folder, folder::add_program(folder, &map))?;
            Some((folder, program))
        });
        Arc::new(Self { counters, home, totals: PerProcess::new() })
    }

    pub fn begin_launch(&self) -> LaunchCoverage<'_> {
        LaunchCoverage { program: self, idle: Lock::default() }
    }
}

pub(crate) struct LaunchCoverage<'a> {
    program: &'a ProgramCoverage,
    /// The sets of counters that no thread is using now.
    idle: Lock<Vec<Vec<u64>>>,
}

impl LaunchCoverage<'_> {
    /// Gives `run` the address of the program's counters, which no other thread uses meanwhile.
    pub fn with_counters(&self, run: impl FnOnce(*mut u64)) {
        let idle = self.idle.lock().pop();
        let mut counters = idle.unwrap_or_else(|| vec![0; self.program.counters + 2 * PADDING]);
        run(counters[PADDING..].as_mut_ptr());
        self.idle.lock().push(counters);
    }

    /// A launch that was stopped does not count. Many counts are differences of others, and those would show that its
    /// work-items had gone on to lines which they never reached.
    pub fn finish(self, kernel: &str, was_stopped: bool) {
        let ProgramCoverage { counters, home: Some((folder, name)), totals } = self.program else { return };
        if was_stopped {
            unless_lost(folder, folder::note_stopped_launch(folder, kernel));
            return;
        }
        let open = || unless_lost(folder, folder::open_counters(folder, name, (*counters).max(1)));
        let Some(totals) = totals.get(open) else { return };
        for of_thread in self.idle.lock().iter() {
            for (total, &count) in totals.get().iter().zip(&of_thread[PADDING..]).filter(|(_, count)| **count != 0) {
                total.fetch_add(count, Ordering::Relaxed);
            }
        }
    }
}

/// Tells the user of the first failure in a process, and the command too if that can be done.
fn unless_lost<T>(folder: &Path, result: io::Result<T>) -> Option<T> {
    static HAS_TOLD: PerProcess<AtomicBool> = PerProcess::new();
    let tell = |error: &io::Error| {
        if !HAS_TOLD.get(AtomicBool::default).swap(true, Ordering::Relaxed) {
            settings::print(format_args!("coverage is lost, since {} cannot be written: {error}", folder.display()));
            let _ = folder::note_loss(folder);
        }
    };
    result.inspect_err(tell).ok()
}
