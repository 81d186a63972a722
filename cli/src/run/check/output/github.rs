//! The workflow commands by which GitHub Actions marks lines of a pull request.

use clift_report::{Report, Style};

use super::project::Project;
use super::terminal;
use crate::run::check::results::Results;

fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(report: &Report, project: &Project) -> String {
    let place = project.line_of(report);
    let mut properties = Vec::new();
    // A path has no escape for control characters, so such a file is named only in the message.
    let file = place.file.and_then(|file| project.relative(file)).filter(|file| !file.contains(char::is_control));
    if let Some(file) = file {
        properties.push(format!("file={}", escape_property(&file)));
        properties.extend(place.line.map(|line| format!("line={line}")));
        properties.extend(place.column.filter(|&column| column > 0).map(|column| format!("col={column}")));
    }
    properties.push(format!("title={}", escape_property(&report.headline())));
    format!("::error {}::{}\n", properties.join(","), escape_message(&terminal::describe(report, Style::Plain)))
}

pub fn annotations(results: &Results) -> String {
    let project = Project::of_working_folder();
    let note = |level: &str, text: &str| format!("::{level} title=Clift::{}\n", escape_message(text));
    let reports = results.reports.iter().map(|report| annotation(report, &project));
    let troubles = results.troubles.iter().map(|trouble| note("error", trouble));
    let gaps = results.gaps.iter().map(|gap| note("warning", &gap.to_string()));
    let commands: String = reports.chain(troubles).chain(gaps).collect();
    // A command must start its line, and the program's last line may have no end.
    if commands.is_empty() { commands } else { format!("\n{commands}") }
}
