//! The `CLIFT_*` environment variables, read once. `docs/settings.md` lists them for users.

use std::env;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clift_codegen::{CpuLevel, Lanes};
use clift_frontend::checks::Level;

use crate::checked_run::{self, system};

macro_rules! settings {
    ($($(#[$meaning:meta])+ $field:ident: $type:ty = $variable:literal, $expected:literal, $parse:expr;)+) => {
        /// Each field is absent if its variable is unset or empty.
        pub struct Settings {
            $($(#[$meaning])+ pub $field: Option<$type>,)+
        }

        fn read_all() -> Settings {
            Settings { $($field: read($variable, $expected, $parse),)+ }
        }
    };
}

settings! {
    /// Prints the reason for each error.
    log: bool = "CLIFT_LOG", "0 or 1", switch;
    /// Reports kernels' bugs. Under `clift run --check` it is at least that run's level.
    check: Level = "CLIFT_CHECK", "0, 1 or bounds", check_level;
    /// A file that gets checking mode's reports as lines of JSON, in place of standard error.
    check_log: PathBuf = "CLIFT_CHECK_LOG", "a file", folder;
    /// A file that gets builds, copies and launches as lines of JSON.
    trace_log: PathBuf = "CLIFT_TRACE_LOG", "a file", folder;
    /// What runs together in SIMD lanes.
    lanes: Lanes = "CLIFT_LANES", "1, 4, 8, 16, 32, 64 or own", lanes;
    /// The highest x86-64 level whose instructions kernels may use.
    cpu_level: CpuLevel = "CLIFT_CPU_LEVEL", "1, 2, 3 or 4", cpu_level;
    /// The one emitter whose code runs.
    tier: Tier = "CLIFT_TIER", "cranelift or wide", tier;
    /// Adds to each build log how its kernels are vectorized.
    explain: bool = "CLIFT_EXPLAIN", "0 or 1", switch;
    /// Writes the names of kernels where `perf` finds them.
    perf_map: bool = "CLIFT_PERF_MAP", "0 or 1", switch;
    /// The device's compute units.
    threads: usize = "CLIFT_THREADS", "a number from 1 to 1024",
        |text| text.parse().ok().filter(|threads| (1..=1024).contains(threads));
    /// Keeps built programs on disk.
    cache: bool = "CLIFT_CACHE", "0 or 1", switch;
    /// Where built programs are kept.
    cache_dir: PathBuf = "CLIFT_CACHE_DIR", "a folder", folder;
    /// The most bytes of built programs to keep.
    cache_size: u64 = "CLIFT_CACHE_SIZE", "a number of megabytes",
        |text| text.parse::<u64>().ok()?.checked_mul(1 << 20);
    /// A folder that gets the intermediate code of each build.
    dump_dir: PathBuf = "CLIFT_DUMP_DIR", "a folder", folder;
    /// How long one launch may run.
    kernel_timeout: Duration = "CLIFT_KERNEL_TIMEOUT", "a positive number of seconds",
        |text| Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero());
    /// Installs the signal handler that turns a kernel's fault into an error.
    fault_handler: bool = "CLIFT_FAULT_HANDLER", "0 or 1", switch;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tier {
    Cranelift,
    Wide,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        let mut settings = read_all();
        // This joins the run whatever the variable says, so that the run hears of a process that launches nothing.
        if let Some(level) = checked_run::level()
            && settings.check != Some(Level::All)
        {
            settings.check = Some(level);
        }
        settings
    });
    &SETTINGS
}

/// Prints a line if `CLIFT_LOG` asks for it.
pub fn log(message: impl Display) {
    if get().log == Some(true) {
        print(message);
    }
}

/// Writes to the host's standard error in one piece, with no lock that a fork could leave held.
pub fn print(message: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = system::write_to_stderr(format!("clift: {message}\n").as_bytes());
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

fn check_level(text: &str) -> Option<Level> {
    match text {
        "0" => Some(Level::Off),
        "bounds" => Some(Level::Bounds),
        "1" => Some(Level::All),
        _ => None,
    }
}

/// The host may change its working folder later.
fn folder(text: &str) -> Option<PathBuf> {
    std::path::absolute(text).ok()
}

fn lanes(text: &str) -> Option<Lanes> {
    let count = text.parse().ok().filter(|count| [1, 4, 8, 16, 32, 64].contains(count));
    if text == "own" { Some(Lanes::Components) } else { count.map(Lanes::WorkItems) }
}

fn tier(text: &str) -> Option<Tier> {
    match text {
        "cranelift" => Some(Tier::Cranelift),
        "wide" => Some(Tier::Wide),
        _ => None,
    }
}

fn cpu_level(text: &str) -> Option<CpuLevel> {
    let index = text.parse::<usize>().ok()?.checked_sub(1)?;
    [CpuLevel::V1, CpuLevel::V2, CpuLevel::V3, CpuLevel::V4].get(index).copied()
}
