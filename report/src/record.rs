//! What `clift run --check` and the driver in each of its processes say to each other, one line of JSON at a time.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::report::Report;
use crate::suppression::Filter;

/// The only line that the command sends. It admits a process to the run.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub level: Level,
    pub sources: SourceFolders,
    pub stand_in: Option<StandIn>,
    pub filter: Filter,
}

/// The values of `CLIFT_PROFILE` and `CLIFT_SEED`, for a process whose environment has lost them.
#[derive(Clone, Serialize, Deserialize)]
pub struct StandIn {
    pub profile: OsString,
    pub seed: u32,
}

/// The values of `CLIFT_SOURCE_ROOT` and `CLIFT_SAVED_SOURCES`, and the command's working folder. All are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct SourceFolders {
    pub roots: Vec<OsString>,
    pub saved: Option<OsString>,
    pub start: Option<OsString>,
}

/// How much a run checks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Level {
    Bounds,
    All,
    Strict,
}

/// A line that the driver sends.
#[derive(Serialize, Deserialize)]
pub enum Record {
    /// Launches that have ended. Their reports came before.
    Launches(Launches),
    /// A report of a launch that has ended.
    Report(Report),
    /// The first failure at a site, sent at once. It stands in for the report if the process dies during the launch.
    EarlyReport(Report),
    /// A kernel ran without some of its checks.
    Gap(Gap),
    /// Why the process cannot use its own suppressions or baseline.
    BadSetting(String),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub kernel: String,
    /// What was not checked and why, as a clause that follows "kernel `k` was not fully checked: ".
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
pub struct Launches {
    pub kernel: String,
    pub count: u64,
    /// False if the kernel had no checks in it.
    pub checked: bool,
}
