//! SARIF 2.1.0, which code scanning services and editors read.
//!
//! Suppressed reports are only counted, since GitHub raises an alert for every result, suppressed or not.

use std::collections::BTreeSet;
use std::path::Path;

use clift_report::{Report, Side, SourceLine, Style, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::project::Project;
use super::terminal;
use crate::run::check::results::Results;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The name by which locations refer to the project's root.
const ROOT: &str = "%SRCROOT%";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// In a message, square brackets would make a link and braces a placeholder, as `calls[1](0)` and `{0}` do.
fn message(text: &str) -> Value {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &Path) -> String {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_PATHS))
}

fn location(place: SourceLine, what: &str, project: &Project) -> Value {
    let mut location = json!({ "message": message(&printable(what)) });
    let Some(file) = place.file else { return location };
    let physical = &mut location["physicalLocation"];
    physical["artifactLocation"] = match project.relative(file) {
        Some(path) => json!({ "uri": uri(path.as_ref()), "uriBaseId": ROOT }),
        None => json!({ "uri": uri(file.as_ref()) }),
    };
    if let Some(line) = place.line.filter(|&line| line > 0) {
        physical["region"] = json!({ "startLine": line });
        if let Some(column) = place.column_in_characters() {
            physical["region"]["startColumn"] = column.into();
        }
    }
    location
}

fn stack(side: &Side, project: &Project) -> Value {
    let site = location(side.site.own_line(), &side.detail, project);
    let callers = side.site.stack.iter().map(|frame| {
        let what = format!("`{}` is {} here", frame.name, if frame.is_macro { "used" } else { "called" });
        location(frame.own_line(), &what, project)
    });
    let frames: Vec<_> = [site].into_iter().chain(callers).map(|location| json!({ "location": location })).collect();
    json!({ "frames": frames })
}

fn result(report: &Report, project: &Project) -> Value {
    let mut result = json!({
        "ruleId": report.kind.name(),
        "level": "error",
        "message": message(&terminal::describe(report, Style::Plain)),
        "locations": [location(project.line_of(report), &report.headline(), project)],
        "occurrenceCount": report.count.max(1),
        "partialFingerprints": { "clift/v1": report.fingerprint },
        "properties": { "kernel": report.kernel, "tests": report.tests },
    });
    if let Some(other) = &report.other {
        result["relatedLocations"] = json!([location(other.site.own_line(), &other.detail, project)]);
    }
    let sides = [&report.side].into_iter().chain(&report.other).filter(|side| !side.site.stack.is_empty());
    let mut stacks: Vec<_> = sides.map(|side| stack(side, project)).collect();
    stacks.dedup();
    if !stacks.is_empty() {
        result["stacks"] = stacks.into();
    }
    result
}

pub fn document(results: &Results) -> String {
    let project = Project::of_working_folder();
    let kinds: BTreeSet<_> = results.reports.iter().map(|report| report.kind).collect();
    let rules = kinds.iter().map(|kind| json!({ "id": kind.name(), "shortDescription": { "text": kind.meaning() } }));
    let notification = |level: &str, text: &str| json!({ "level": level, "message": message(text) });
    let troubles = results.troubles.iter().map(|trouble| notification("error", trouble));
    let gaps = results.gaps.iter().map(|gap| notification("warning", &gap.to_string()));
    let run = json!({
        "tool": { "driver": { "name": "Clift", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
        "invocations": [{
            "executionSuccessful": results.is_complete(),
            "toolExecutionNotifications": troubles.chain(gaps).collect::<Value>(),
        }],
        "originalUriBaseIds": { ROOT: { "uri": uri(&project.root.join("")) } },
        "columnKind": "unicodeCodePoints",
        "results": results.reports.iter().map(|report| result(report, &project)).collect::<Value>(),
        "properties": { "launches": results.launches.values().sum::<u64>(), "suppressed": results.suppressed.len() },
    });
    format!("{:#}", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}
