//! Appends what the driver spends time on to the file that `CLIFT_TRACE_LOG` names, one Trace Event to a line.

use clift_system::clock;
use clift_system::{files, threads};
use opencl_sys::*;
use serde_json::{Value, json};

use crate::settings;

/// Runs `body`, and records it under the name and with the details that `describe` gives.
pub fn span<T>(category: &str, describe: impl FnOnce() -> (String, Value), body: impl FnOnce() -> T) -> T {
    let Some(path) = &settings::get().trace_log else { return body() };
    let ((name, details), start) = (describe(), clock::now());
    let result = body();
    let microseconds = |nanoseconds| nanoseconds as f64 / 1e3;
    let thread = threads::current_id();
    let event = json!({
        "ph": "X", "cat": category, "name": name, "args": details, "pid": std::process::id(), "tid": thread,
        "ts": microseconds(start), "dur": microseconds(clock::now() - start),
    });
    if let Err(error) = files::append(path, format!("{event}\n").as_bytes()) {
        settings::log(format_args!("cannot write {}: {error}", path.display()));
    }
    result
}

/// Records a command that moves or fills this many bytes.
pub fn transfer(kind: cl_command_type, bytes: usize, body: impl FnOnce()) {
    let name = match kind {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => "read",
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => "write",
        CL_COMMAND_FILL_BUFFER | CL_COMMAND_FILL_IMAGE | CL_COMMAND_SVM_MEMFILL | CL_COMMAND_MEMFILL_INTEL => "fill",
        _ => "copy",
    };
    span("copy", || (name.into(), json!({ "bytes": bytes })), body);
}
