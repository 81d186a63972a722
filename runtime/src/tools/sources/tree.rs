//! Lists the files that may hold kernels.
//!
//! The working folder may be a home folder or the root of the machine. So a walk goes by depth, stays on one file system
//! and has a budget.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clift_system::{files, processes};

use super::saved;
use super::text::LARGEST_FILE;
use crate::settings;

/// The most names that one walk looks at.
const BUDGET: usize = 200_000;

const OPENCL: &[&str] = &["cl", "clh", "ocl", "opencl", "clc", "clcpp", "clhpp"];
const HEADERS: &[&str] = &["h", "hh", "hpp", "hxx", "inc", "inl", "cu", "cuh", "okl"];
const HOSTS: &[&str] = &[
    "c", "cc", "cpp", "cxx", "m", "mm", "py", "pyx", "rs", "go", "java", "kt", "scala", "clj", "cs", "fs", "jl", "js",
    "ts", "rb", "pl", "pm", "lua", "r", "d", "nim", "zig", "swift", "hs", "ml", "f90", "in", "mako", "j2", "jinja",
    "jinja2", "tmpl", "tpl", "template", "kernel", "txt",
];

/// Folders with these names hold what was built or installed, and so do those with one of the marker files.
const DERIVED: &[&str] = &["build", "target", "dist", "out", "node_modules", "site-packages", "dist-packages"];
const DERIVED_PREFIXES: &[&str] = &[".", "_build", "build-", "build_", "cmake-build-"];
const MARKERS: &[&str] = &["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "meson-info", "capture.json"];

/// Copies count only where the project's own files do not have the text.
#[derive(Clone, Copy, PartialEq)]
pub enum Tier {
    Project,
    /// What was built or installed.
    Copies,
}

/// The likeliest kind of file comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    OpenCl,
    Header,
    Host,
}

#[derive(PartialEq)]
pub struct Listed {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    modified: Option<SystemTime>,
}

pub struct Listing {
    /// By kind, then by depth, then by name.
    pub files: Vec<Listed>,
    pub names_seen: usize,
    derived: Vec<PathBuf>,
}

/// The folders that the user named, or else the working trees of the run and of this process.
pub fn roots() -> Vec<PathBuf> {
    let settings = settings::get();
    if !settings.source_roots.is_empty() {
        return settings.source_roots.clone();
    }
    let folders = settings.start_folder.iter().cloned().chain(std::env::current_dir().ok());
    folders.flat_map(|folder| [installed_package(&folder), Some(working_tree(&folder))]).flatten().collect()
}

fn working_tree(folder: &Path) -> PathBuf {
    let project_built_in = |folder: &Path| {
        let cache = fs::read_to_string(folder.join("CMakeCache.txt")).ok()?;
        cache.lines().find_map(|line| line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL=")).map(PathBuf::from)
    };
    let project = folder.ancestors().find_map(project_built_in).filter(|it| it.is_dir()).unwrap_or(folder.into());
    project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&project).into()
}

fn holds_packages(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

/// The top folder of the Python package that a folder lies in.
fn installed_package(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|folder| folder.parent().is_some_and(holds_packages)).map(Path::to_owned)
}

pub fn list(tier: Tier) -> Listing {
    let project = walk(roots(), Tier::Project);
    if tier == Tier::Project {
        return project;
    }
    let mut starts = project.derived;
    if settings::get().source_roots.is_empty() {
        let libraries = processes::loaded_code(std::process::id());
        let packages = libraries.iter().filter_map(|library| library.ancestors().find(|it| holds_packages(it)));
        starts.extend(packages.map(Path::to_owned).collect::<BTreeSet<_>>());
    }
    walk(starts, Tier::Copies)
}

fn identity(folder: &Path) -> Option<[u64; 2]> {
    fs::metadata(folder).ok().filter(fs::Metadata::is_dir).as_ref().map(files::identity)
}

fn walk(starts: Vec<PathBuf>, tier: Tier) -> Listing {
    let mut listing = Listing { files: Vec::new(), names_seen: 0, derived: Vec::new() };
    let mut seen = BTreeSet::new();
    let start_count = starts.len();
    // Each folder has the device of the one above it.
    let mut pending: VecDeque<_> = starts.into_iter().map(|start| (start, None)).collect();
    for number in 0.. {
        let Some((folder, device_above)) = pending.pop_front().filter(|_| listing.names_seen < BUDGET) else { break };
        let Some(id @ [device, _]) = identity(&folder) else { continue };
        if device_above.is_some_and(|above| above != device) || !seen.insert(id) {
            continue;
        }
        let mut entries: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().take(BUDGET).collect();
        entries.sort_by_cached_key(DirEntry::file_name);
        let is_marked = || entries.iter().any(|entry| MARKERS.iter().any(|marker| entry.file_name() == *marker));
        if tier == Tier::Project && number >= start_count && is_marked() {
            listing.derived.push(folder);
            continue;
        }
        listing.names_seen += entries.len();
        for entry in entries {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            let name = entry.file_name().to_string_lossy().into_owned();
            if !(kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                listing.files.extend(listed(path, &name));
            } else if name == ".git" || saved::is_name_of_copy(&name) {
            } else if tier == Tier::Project && (kind.is_symlink() || is_derived(&name)) {
                listing.derived.push(path);
            } else if kind.is_dir() {
                pending.push_back((path, Some(device)));
            }
        }
    }
    listing.files.sort_by_key(|file| file.kind);
    listing
}

fn is_derived(name: &str) -> bool {
    DERIVED.contains(&name) || DERIVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn listed(path: PathBuf, name: &str) -> Option<Listed> {
    let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
    let kinds = [(OPENCL, Kind::OpenCl), (HEADERS, Kind::Header), (HOSTS, Kind::Host)];
    let (_, kind) = kinds.into_iter().find(|(extensions, _)| extensions.contains(&&*extension))?;
    // A template such as `scan.cl.in` is OpenCL C too.
    let kind = if kind == Kind::Host && name.contains(".cl.") { Kind::OpenCl } else { kind };
    let file = fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    Some(Listed { path, kind, size: file.len(), modified: file.modified().ok() })
}
