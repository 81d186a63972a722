//! Saves one launch as a capture, for `clift replay`.
//!
//! A launch that is asked for by name is saved before it runs, so the capture is there even if the process dies. Whether
//! a launch has a report is known only later, so each one's inputs are copied first, and saved at its first report.

mod includes;
#[allow(unsafe_code)]
mod memory;
mod recipe;
mod snapshot;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clift_capture::Folder;
use clift_system::files::without_write_signals;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
pub use recipe::Recipe;
use snapshot::Snapshot;
pub use snapshot::{Bound, Candidate, CapturedLaunch};

use super::report_watch::Watch;
use crate::{Result, settings};

/// The error is a clause that says why a launch cannot be captured.
pub type Capturable<T> = Result<T, String>;

/// The folder for the capture, if one is asked for.
fn destination() -> Option<&'static Path> {
    let settings = settings::get();
    settings.capture_dir.as_deref().filter(|_| settings.capture.is_some() || settings.capture_report)
}

pub fn is_on() -> bool {
    destination().is_some()
}

/// Runs a launch, and captures it if it is the one that the settings ask for.
pub fn around(launch: &CapturedLaunch, run: impl FnOnce() -> Result<()>) -> Result<()> {
    let kernel = &launch.signature.name;
    let notes = launch.candidate.recipe.begin_launch();
    // Once this process or another has made a capture, the folder is vacant no longer.
    let Some(path) = destination().filter(|path| is_due(kernel) && Folder::is_vacant(path)) else { return run() };
    let snapshot = Snapshot::take(launch, notes).map_err(|why| format!("kernel `{kernel}` cannot be captured: {why}"));
    let pending = Arc::new(Lock::new(Pending { path, snapshot, folder: None }));
    let outcome = if settings::get().capture_report {
        let pending = pending.clone();
        let _watch = Watch::start(kernel, launch.may_enqueue, move || pending.lock().save_inputs());
        run()
    } else {
        pending.lock().save_inputs();
        run()
    };
    pending.lock().save_outputs(&outcome);
    outcome
}

/// Counts a launch, and says whether it may be the one to capture.
fn is_due(kernel: &str) -> bool {
    static LAUNCHES: PerProcess<AtomicU64> = PerProcess::new();
    let Some(wanted) = &settings::get().capture else { return true };
    wanted.kernel == kernel && {
        let number = LAUNCHES.get(AtomicU64::default).fetch_add(1, Ordering::Relaxed) + 1;
        number == wanted.number || number > wanted.number && settings::get().capture_report
    }
}

/// A launch that is running, and may be saved.
struct Pending {
    path: &'static Path,
    /// The error is a whole sentence.
    snapshot: Result<Snapshot, String>,
    /// Present once the inputs have been saved.
    folder: Option<Folder>,
}

impl Pending {
    fn save_inputs(&mut self) {
        match Folder::claim(self.path) {
            Ok(Some(folder)) => self.save_to(folder),
            Ok(None) => {}
            Err(error) => settings::print(self.cannot_write(&error)),
        }
    }

    fn save_outputs(&mut self, outcome: &Result<()>) {
        if let (Some(folder), Ok(snapshot)) = (self.folder.take(), &mut self.snapshot) {
            snapshot.finish(outcome);
            self.save_to(folder);
        }
    }

    fn save_to(&mut self, folder: Folder) {
        let sentence = match &mut self.snapshot {
            Ok(snapshot) => match without_write_signals(|| folder.save(&mut snapshot.capture)) {
                Ok(()) => return self.folder = Some(folder),
                Err(error) => self.cannot_write(&error),
            },
            Err(sentence) => sentence.clone(),
        };
        // A test runner may hide standard error, so `clift run` looks for the sentence in the folder.
        if without_write_signals(|| folder.explain_failure(&sentence)).is_err() {
            settings::print(sentence);
        }
    }

    fn cannot_write(&self, error: &io::Error) -> String {
        format!("cannot write the capture to {}: {error}", self.path.display())
    }
}
