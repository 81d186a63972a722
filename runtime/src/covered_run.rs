//! Finds the `clift run --coverage` that this process runs under, if a test runner has dropped [`VARIABLE`].
//!
//! The command keeps its folder for data open, so the driver can read the folder's name off that ancestor.

use std::path::PathBuf;

use clift_system::processes;

use crate::checked_run;

pub const VARIABLE: &str = "CLIFT_COVERAGE_DIR";
/// How the name of the command's folder starts. The rest is random.
pub const FOLDER_PREFIX: &str = "clift-coverage-";

pub(crate) fn folder() -> Option<PathBuf> {
    let is_for_coverage = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()))
            && path.is_dir()
    };
    checked_run::commands().iter().flat_map(|command| processes::open_files(command.id)).find(is_for_coverage)
}
