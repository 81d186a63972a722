//! Names files as CI services do: from the top of the repository.

use std::path::{Path, PathBuf};

use clift_report::suppression::project_root;
use clift_report::{Report, SourceLine};

pub struct Project {
    pub root: PathBuf,
}

impl Project {
    pub fn of_working_folder() -> Self {
        Self { root: project_root(&std::env::current_dir().unwrap_or_default()).to_owned() }
    }

    /// The path from the root, if the file is in the project.
    pub fn relative(&self, file: &str) -> Option<String> {
        let path = Path::new(file).canonicalize().ok()?;
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }

    /// The line to mark: the first of the report's that is in the project, or else its site.
    pub fn line_of<'a>(&self, report: &'a Report) -> SourceLine<'a> {
        let is_inside = |line: &SourceLine| line.file.and_then(|file| self.relative(file)).is_some();
        report.lines().find(is_inside).unwrap_or(report.side.site.own_line())
    }
}
