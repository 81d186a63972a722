//! What watches a program without changing its results: checking mode, tracing, and what debuggers and `perf` are told.

pub(crate) mod capture;
pub(crate) mod check;
pub(crate) mod code_listener;
pub mod coverage;
pub(crate) mod debugger;
pub mod host_check;
mod jitdump;
pub mod observer;
pub(crate) mod observers;
pub(crate) mod perf_map;
mod report_watch;
pub(crate) mod reporting;
pub mod sources;
pub mod trace;
