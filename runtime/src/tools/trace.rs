//! Appends what the driver spends time on to the file that `CLIFT_TRACE_LOG` names, one Trace Event to a line.

use std::ops::Range;

use clift_system::{clock, files, threads};
use serde_json::{Value, json};

use super::observer::Observer;
use crate::command::{Activity, Execution, Work};
use crate::settings;

/// Records copies, fills and launches.
pub struct Tracer;

impl Observer for Tracer {
    fn command_ran(&self, work: &dyn Work, execution: &Execution, began: u64) {
        let times =
            execution.time_of_restart().unwrap_or(began)..execution.time_of_own_end().unwrap_or_else(clock::now);
        match work.activity() {
            Activity::Transfer { verb, bytes } => record("copy", verb, json!({ "bytes": bytes }), times),
            Activity::Kernel { name, range } => {
                record("kernel", name, json!({ "global": range.global, "local": range.local }), times);
            }
            Activity::Other => {}
        }
    }
}

/// Runs a `body` that is no command, and records it under the name and with the details that `describe` gives.
pub fn span<T>(category: &str, describe: impl FnOnce() -> (String, Value), body: impl FnOnce() -> T) -> T {
    if settings::get().trace_log.is_none() {
        return body();
    }
    let (name, details) = describe();
    let began = clock::now();
    let result = body();
    record(category, &name, details, began..clock::now());
    result
}

fn record(category: &str, name: &str, details: Value, nanoseconds: Range<u64>) {
    let Some(path) = &settings::get().trace_log else { return };
    let microseconds = |nanoseconds| nanoseconds as f64 / 1e3;
    let event = json!({
        "ph": "X", "cat": category, "name": name, "args": details,
        "pid": std::process::id(), "tid": threads::current_id(),
        "ts": microseconds(nanoseconds.start), "dur": microseconds(nanoseconds.end - nanoseconds.start),
    });
    if let Err(error) = files::append(path, format!("{event}\n").as_bytes()) {
        settings::log(format_args!("cannot write {}: {error}", path.display()));
    }
}
