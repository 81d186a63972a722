//! The options that say where kernels' files are, and where text that is in no file is saved.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clift_report::SourceFolders;

const ROOTS_VARIABLE: &str = "CLIFT_SOURCE_ROOT";
const SAVED_VARIABLE: &str = "CLIFT_SAVED_SOURCES";

#[derive(clap::Args)]
pub struct SourceArguments {
    /// Look for kernels' files under this folder, in place of the working tree. It can repeat
    #[arg(long, value_name = "FOLDER")]
    source_root: Vec<PathBuf>,
    /// Save kernels that are in no file in this folder, so that their lines can be opened
    #[arg(long, value_name = "FOLDER")]
    saved_sources: Option<PathBuf>,
}

impl SourceArguments {
    pub fn select(&self, command: &mut Command) -> Result<()> {
        let resolve = |root: &PathBuf| {
            let failure = || format!("cannot use {} as a source root", root.display());
            let folder = fs::canonicalize(root).with_context(failure)?;
            ensure!(folder.is_dir(), "{}: it is not a folder", failure());
            Ok(folder)
        };
        let roots = self.source_root.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        if !roots.is_empty() {
            command.env(ROOTS_VARIABLE, env::join_paths(roots).context("cannot pass on the source roots")?);
        }
        if let Some(folder) = &self.saved_sources {
            command.env(SAVED_VARIABLE, path::absolute(folder)?);
        }
        Ok(())
    }
}

/// Has text that is in no file saved beside a file of results, unless a folder has been chosen for it.
pub fn save_beside(command: &mut Command, results: Option<&Path>) {
    if let Some(saved) = folders(command, results).saved {
        command.env(SAVED_VARIABLE, saved);
    }
}

/// What a checked run tells its processes, which may have lost their environment. `report_file` is one that it writes.
pub fn folders(command: &Command, report_file: Option<&Path>) -> SourceFolders {
    let setting = |variable: &str| {
        let chosen = command.get_envs().find(|(name, _)| *name == variable).and_then(|(_, value)| value);
        chosen.map(OsStr::to_owned).or_else(|| env::var_os(variable)).filter(|value| !value.is_empty())
    };
    let absolute = |path: PathBuf| path::absolute(path).ok().map(OsString::from);
    // The file may be a device, such as standard output.
    let report_file = report_file.filter(|file| fs::symlink_metadata(file).map_or(true, |file| file.is_file()));
    let beside_reports = report_file.map(|file| file.with_file_name("clift-sources"));
    SourceFolders {
        roots: setting(ROOTS_VARIABLE).iter().flat_map(env::split_paths).filter_map(absolute).collect(),
        start: env::current_dir().ok().map(OsString::from),
        saved: setting(SAVED_VARIABLE).map(PathBuf::from).or(beside_reports).and_then(absolute),
    }
}
