//! Appends what the driver spends time on to the file that `CLIFT_TRACE_LOG` names, one Trace Event to a line.
//!
//! The log says only what happened on each thread. `clift run --trace` makes the tracks of queues and the arrows from it.

use std::ops::Range;

use clift_system::{clock, files, threads};
use opencl_sys::cl_int;
use serde_json::{Value, json};

use super::observer::Observer;
use crate::command::{Access, Activity, CommandId, Execution, Target, Work};
use crate::{Result, settings};

#[inline]
pub(crate) fn is_on() -> bool {
    settings::get().trace_log.is_some()
}

/// Records each command that runs.
pub(crate) struct Tracer;

impl Observer for Tracer {
    fn command_ran(&self, work: &dyn Work, execution: &Execution, began: u64) {
        let times =
            execution.time_of_restart().unwrap_or(began)..execution.time_of_own_end().unwrap_or_else(clock::now);
        let (category, name, mut details) = match work.activity() {
            Activity::Transfer { verb, bytes } => ("copy", verb, describe_transfer(work, execution, bytes)),
            Activity::Kernel { name, range } => {
                let arguments = Value::from_iter(work.arguments());
                let (global, local, offset) = (range.global, range.local, range.offset);
                ("kernel", name, json!({ "global": global, "local": local, "offset": offset, "arguments": arguments }))
            }
            Activity::Other => ("other", "command", json!({})),
        };
        if let Some(id) = execution.id {
            details["command"] = name_of(id);
        }
        record_span(category, name, details, times);
    }
}

fn describe_transfer(work: &dyn Work, execution: &Execution, bytes: usize) -> Value {
    let mut details = json!({ "bytes": bytes });
    work.effects(execution.context, &mut |effect| {
        let (side, offset) = (if effect.access == Access::Read { "from" } else { "to" }, effect.layout.offset());
        details[side] = match effect.target {
            Target::Object(memory) => format!("offset {offset} of the object at {:#x}", memory.address()),
            Target::Address(address) => format!("address {:#x}", address + offset),
        }
        .into();
    });
    details
}

fn name_of(id: CommandId) -> Value {
    json!([id.queue, id.position])
}

/// Records that a command has got its place in a queue, or that a user event has been made. From now on its id means it,
/// whatever that meant before.
pub(crate) fn enqueued(id: CommandId, is_in_order: bool, wait_list: impl Iterator<Item = CommandId>) {
    let waits = Value::from_iter(wait_list.map(name_of));
    record_instant("enqueue", json!({ "command": name_of(id), "in_order": is_in_order, "wait_list": waits }));
}

/// Records the last status of a command or a user event.
pub(crate) fn ended(id: CommandId, status: cl_int) {
    record_instant("end", json!({ "command": name_of(id), "status": status }));
}

/// Runs the `body` of an API call, and records it. `subject` is the call's first handle.
#[inline]
pub fn api_call(function: &str, subject: usize, body: impl FnOnce() -> Result<()>) -> Result<()> {
    let began = is_on().then(clock::now);
    let outcome = body();
    if let Some(began) = began {
        record_call(function, subject, began, &outcome);
    }
    outcome
}

#[cold]
fn record_call(function: &str, subject: usize, began: u64, outcome: &Result<()>) {
    let times = began..clock::now();
    let mut details = json!({ "handle": format!("{subject:#x}"), "status": 0 });
    if let Err(error) = outcome {
        details["status"] = error.code.into();
        details["error"] = error.message.trim_end().into();
    }
    record_span("api", function, details, times);
}

/// Runs a `body` that is no command, and records it under the name and with the details that `describe` gives.
pub(crate) fn span<T>(category: &str, describe: impl FnOnce() -> (String, Value), body: impl FnOnce() -> T) -> T {
    if !is_on() {
        return body();
    }
    let (name, details) = describe();
    let began = clock::now();
    let result = body();
    record_span(category, &name, details, began..clock::now());
    result
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

fn record_span(category: &str, name: &str, details: Value, nanoseconds: Range<u64>) {
    let [start, length] = [nanoseconds.start, nanoseconds.end - nanoseconds.start].map(microseconds);
    record(json!({ "ph": "X", "cat": category, "name": name, "args": details, "ts": start, "dur": length }));
}

fn record_instant(category: &str, details: Value) {
    record(json!({ "ph": "i", "cat": category, "name": category, "args": details, "ts": microseconds(clock::now()) }));
}

fn record(mut event: Value) {
    let Some(path) = &settings::get().trace_log else { return };
    event["pid"] = std::process::id().into();
    event["tid"] = threads::current_id().into();
    if let Err(error) = files::append(path, format!("{event}\n").as_bytes()) {
        settings::log(format_args!("cannot write {}: {error}", path.display()));
    }
}
