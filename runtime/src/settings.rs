//! The `CLIFT_*` environment variables, read once. `docs/settings.md` lists them for users.

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clift_capture::NthLaunch;
use clift_codegen::{CpuLevel, Lanes, Tier};
use clift_frontend::checks::CheckLevel;
use clift_system::files;

use crate::{checked_run, covered_run};

pub const PROFILE_VARIABLE: &str = "CLIFT_PROFILE";

/// Each row has a field, its type and its default; then the variable, what it expects, and how it is read.
macro_rules! settings {
    ($($(#[$meaning:meta])+ $field:ident: $type:ty = $default:expr, $variable:literal, $expected:literal, $parse:expr;)+) => {
        /// A field has its default if its variable is unset, empty or unusable.
        pub struct Settings {
            /// The name or file of the profile that the device follows. An unusable one is never ignored.
            pub profile: Option<OsString>,
            /// The working folder when the driver was first used, or that of the run.
            pub start_folder: Option<PathBuf>,
            $($(#[$meaning])+ pub $field: $type,)+
        }

        fn read_all() -> Settings {
            Settings {
                profile: env::var_os(PROFILE_VARIABLE).filter(|choice| !choice.is_empty()),
                start_folder: env::current_dir().ok(),
                $($field: read($variable, $expected, $parse).map_or($default, Into::into),)+
            }
        }
    };
}

settings! {
    /// Prints the reason for each error.
    log: bool = false, "CLIFT_LOG", "0 or 1", switch;
    /// Picks the order of work-items under a profile.
    seed: u32 = 0, "CLIFT_SEED", "a number", |text| text.parse::<u32>().ok();
    /// Reports kernels' bugs. Under `clift run --check` it is at least that run's level.
    check: CheckLevel = CheckLevel::Off, "CLIFT_CHECK", "0, 1, bounds or strict", check_level;
    /// A file that gets checking mode's reports as lines of JSON, in place of standard error.
    check_log: Option<PathBuf> = None, "CLIFT_CHECK_LOG", "a file", absolute_path;
    /// Makes a report fail this process. It turns checking on, unless `CLIFT_CHECK` is set.
    check_fail: Option<Failure> = None, "CLIFT_CHECK_FAIL", "exit or abort", failure;
    /// Reports to leave out, each as `KIND[:KERNEL]`, with commas between them.
    check_ignore: Option<String> = None, "CLIFT_CHECK_IGNORE", "text", |text| Some(text.to_owned());
    /// A file of suppressions, beside the project's own.
    check_suppressions: Option<PathBuf> = None, "CLIFT_CHECK_SUPPRESSIONS", "a file", absolute_path;
    /// A file of the reports that have been accepted.
    check_baseline: Option<PathBuf> = None, "CLIFT_CHECK_BASELINE", "a file", absolute_path;
    /// Where kernels' files are looked for, in place of the working tree.
    source_roots: Vec<PathBuf> = Vec::new(), "CLIFT_SOURCE_ROOT", "folders, separated by colons", folders;
    /// Where kernels that are in no file are saved, in place of a folder in the cache.
    saved_sources: Option<PathBuf> = None, "CLIFT_SAVED_SOURCES", "a folder", absolute_path;
    /// A folder that gets how often kernels' lines, branches and functions run.
    coverage_dir: Option<PathBuf> = None, "CLIFT_COVERAGE_DIR", "a folder", absolute_path;
    /// A file that gets API calls, builds and commands as lines of JSON.
    trace_log: Option<PathBuf> = None, "CLIFT_TRACE_LOG", "a file", absolute_path;
    /// The launch to save as a capture.
    capture: Option<NthLaunch> = None, "CLIFT_CAPTURE", "KERNEL or KERNEL:N", |text| text.parse::<NthLaunch>().ok();
    /// Saves a launch only if it has a report.
    capture_report: bool = false, "CLIFT_CAPTURE_REPORT", "0 or 1", switch;
    /// The folder that gets the capture. Without one, nothing is captured.
    capture_dir: Option<PathBuf> = None, "CLIFT_CAPTURE_DIR", "a folder", absolute_path;
    /// What runs together in SIMD lanes, in place of a choice for each kernel.
    lanes: Option<Lanes> = None, "CLIFT_LANES", "1, 4, 8, 16, 32, 64 or own", lanes;
    /// The highest x86-64 level whose instructions kernels may use.
    cpu_level: CpuLevel = CpuLevel::V4, "CLIFT_CPU_LEVEL", "1, 2, 3 or 4", cpu_level;
    /// Shapes optimized code as for AArch64, so that x86-64 can test it.
    like_neon: bool = false, "CLIFT_LIKE_NEON", "0 or 1", switch;
    /// The one tier whose code runs, in place of tiering.
    tier: Option<Tier> = None, "CLIFT_TIER", "cranelift, wide or tailored", tier;
    /// Adds to each build log how its kernels are vectorized.
    explain: bool = false, "CLIFT_EXPLAIN", "0 or 1", switch;
    /// Writes the names of kernels where `perf` finds them.
    perf_map: bool = false, "CLIFT_PERF_MAP", "0 or 1", switch;
    /// A folder that gets the code of kernels, with its lines, for `perf inject --jit`.
    jitdump_dir: Option<PathBuf> = None, "CLIFT_JITDUMP_DIR", "a folder", absolute_path;
    /// Compiles all programs for a debugger, or none. By default those with `-g` are, if a debugger is attached.
    debug: Option<bool> = None, "CLIFT_DEBUG", "0 or 1", switch;
    /// The global id of the only work-item that a debugger stops in.
    debug_item: Option<[u64; 3]> = None, "CLIFT_DEBUG_ITEM", "one to three numbers, such as 3,5", work_item;
    /// The device's compute units, in place of the cores that the process may use.
    threads: Option<usize> = None, "CLIFT_THREADS", "a number from 1 to 1024", threads;
    /// Keeps built programs on disk.
    cache: bool = true, "CLIFT_CACHE", "0 or 1", switch;
    /// Where built programs are kept, in place of the user's folder for caches.
    cache_dir: Option<PathBuf> = None, "CLIFT_CACHE_DIR", "a folder", absolute_path;
    /// The most bytes of built programs to keep.
    cache_size: u64 = 512 << 20, "CLIFT_CACHE_SIZE", "a number of megabytes", megabytes;
    /// A folder that gets the intermediate code of each build.
    dump_dir: Option<PathBuf> = None, "CLIFT_DUMP_DIR", "a folder", absolute_path;
    /// A file that gets the kernel IR after each of the code generator's passes.
    dump_passes: Option<PathBuf> = None, "CLIFT_DUMP_PASSES", "a file", absolute_path;
    /// How long one launch may run.
    kernel_timeout: Option<Duration> = None, "CLIFT_KERNEL_TIMEOUT", "a positive number of seconds", seconds;
    /// Installs the signal handler that turns a kernel's fault into an error.
    fault_handler: bool = true, "CLIFT_FAULT_HANDLER", "0 or 1", switch;
}

/// How a report fails its process.
#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    /// With another status, when the process exits.
    Exit,
    /// At once.
    Abort,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        let mut settings = read_all();
        if settings.check_fail.is_some() && env::var_os("CLIFT_CHECK").is_none_or(|level| level.is_empty()) {
            settings.check = checked_run::level().unwrap_or(CheckLevel::All);
        }
        // This joins the run whatever the variable says, so that the run hears of a process that launches nothing.
        if let Some(level) = checked_run::level() {
            settings.check = settings.check.max(level);
        }
        if let Some(stand_in) = checked_run::stand_in()
            && settings.profile.is_none()
        {
            settings.profile = Some(stand_in.profile.clone());
            settings.seed = stand_in.seed;
        }
        if let Some(folders) = checked_run::source_folders() {
            settings.start_folder = folders.start.clone().map(PathBuf::from).or(settings.start_folder);
            settings.saved_sources = settings.saved_sources.or(folders.saved.clone().map(PathBuf::from));
            if settings.source_roots.is_empty() {
                settings.source_roots = folders.roots.iter().map(PathBuf::from).collect();
            }
        }
        settings.coverage_dir = settings.coverage_dir.or_else(covered_run::folder);
        settings
    });
    &SETTINGS
}

/// Prints a line if `CLIFT_LOG` asks for it.
pub fn log(message: impl Display) {
    if get().log {
        print(message);
    }
}

/// Writes to the host's standard error in one piece, with no lock that a fork could leave held.
pub fn print(message: impl Display) {
    files::write_to_standard_error(format!("clift: {message}\n").as_bytes());
}

fn read<T>(variable: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
    let text = env::var_os(variable).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        print(format_args!("ignoring {variable}={}: expected {expected}", text.display()));
    }
    value
}

fn switch(text: &str) -> Option<bool> {
    ["0", "1"].contains(&text).then_some(text == "1")
}

fn check_level(text: &str) -> Option<CheckLevel> {
    match text {
        "0" => Some(CheckLevel::Off),
        "bounds" => Some(CheckLevel::Bounds),
        "1" => Some(CheckLevel::All),
        "strict" => Some(CheckLevel::Strict),
        _ => None,
    }
}

fn failure(text: &str) -> Option<Failure> {
    match text {
        "exit" => Some(Failure::Exit),
        "abort" => Some(Failure::Abort),
        _ => None,
    }
}

/// The host may change its working folder later.
fn absolute_path(text: &str) -> Option<PathBuf> {
    std::path::absolute(text).ok()
}

fn folders(text: &str) -> Option<Vec<PathBuf>> {
    env::split_paths(text).filter(|path| *path != *"").map(|path| std::path::absolute(path).ok()).collect()
}

/// Reads a global id. The dimensions that it leaves out are zero.
pub fn work_item(text: &str) -> Option<[u64; 3]> {
    let mut ids = text.split(',').map(|id| id.trim().parse().ok()).collect::<Option<Vec<u64>>>()?;
    ids.resize(ids.len().max(3), 0);
    ids.try_into().ok()
}

fn threads(text: &str) -> Option<usize> {
    text.parse().ok().filter(|threads| (1..=1024).contains(threads))
}

fn megabytes(text: &str) -> Option<u64> {
    text.parse::<u64>().ok()?.checked_mul(1 << 20)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
}

fn lanes(text: &str) -> Option<Lanes> {
    let count = text.parse().ok().filter(|count| [1, 4, 8, 16, 32, 64].contains(count));
    if text == "own" { Some(Lanes::Components) } else { count.map(Lanes::WorkItems) }
}

fn tier(text: &str) -> Option<Tier> {
    match text {
        "cranelift" => Some(Tier::Baseline),
        "wide" => Some(Tier::Optimized),
        "tailored" => Some(Tier::Tailored),
        _ => None,
    }
}

fn cpu_level(text: &str) -> Option<CpuLevel> {
    let index = text.parse::<usize>().ok()?.checked_sub(1)?;
    [CpuLevel::V1, CpuLevel::V2, CpuLevel::V3, CpuLevel::V4].get(index).copied()
}
