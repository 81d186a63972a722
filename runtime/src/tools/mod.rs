//! What watches a program without changing its results: checking mode, tracing, and names for `perf`.

pub(crate) mod capture;
pub(crate) mod check;
pub mod coverage;
pub mod host_check;
pub mod observer;
pub(crate) mod observers;
pub(crate) mod perf_map;
mod report_watch;
pub(crate) mod reporting;
pub mod sources;
pub mod trace;
