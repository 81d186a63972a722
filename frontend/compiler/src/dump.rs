//! Writes the result of each stage to a file, for `CLIFT_DUMP_DIR`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use clift_frontend::protocol::JobRequest;
use clift_system::files::as_path;

/// The stem of the files that show a job's stages, if they were asked for.
pub struct Dump(Option<PathBuf>);

impl Dump {
    pub fn new(request: &JobRequest) -> Self {
        static JOBS: AtomicU32 = AtomicU32::new(0);
        Self(request.dump.as_ref().map(|folder| {
            let folder = as_path(folder);
            let _ = std::fs::create_dir_all(folder);
            folder.join(format!("{}-{}", std::process::id(), JOBS.fetch_add(1, Ordering::Relaxed)))
        }))
    }

    pub fn write(&self, extension: &str, stage: &impl std::fmt::Display) {
        if let Some(stem) = &self.0 {
            let _ = std::fs::write(stem.with_extension(extension), stage.to_string());
        }
    }
}
