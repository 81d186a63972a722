//! JUnit XML: a failed test case for each report, and a passed one for each kernel that has none.

use clift_report::{Report, Style, printable};

use super::project::Project;
use super::terminal;
use crate::run::check::results::Results;

/// For an element's text. `printable` has replaced the characters that XML cannot hold.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escape(&printable(value)).replace('"', "&quot;").replace('\t', "&#9;"))
}

fn case(class: &str, name: &str, more_attributes: &str, body: &str) -> String {
    let class = if class.is_empty() { "clift".into() } else { format!("clift.{class}") };
    format!(
        "    <testcase{}{}{more_attributes}>{body}</testcase>\n",
        attribute("classname", &class),
        attribute("name", name)
    )
}

fn failed_case(report: &Report, project: &Project) -> String {
    let place = project.line_of(report);
    let file = place.file.map(|file| attribute("file", &project.relative(file).unwrap_or(file.into())));
    let line = place.line.map(|line| attribute("line", &line.to_string()));
    let failure = format!(
        "<failure{}{}>{}</failure>",
        attribute("type", report.kind.name()),
        attribute("message", &terminal::first_line(report)),
        escape(&terminal::describe(report, Style::Plain)),
    );
    // Services drop all but one of the cases that share a name, and two bugs may share their line.
    let name = format!("{} [{}]", terminal::first_line(report), report.fingerprint.get(..8).unwrap_or_default());
    case(&report.kernel, &name, &file.into_iter().chain(line).collect::<String>(), &failure)
}

pub fn document(results: &Results) -> String {
    let project = Project::of_working_folder();
    let mut cases: Vec<_> = results.reports.iter().map(|report| failed_case(report, &project)).collect();
    let failed_program = (!results.program_has_succeeded).then_some("the program failed");
    let errors: Vec<_> = results.troubles.iter().map(String::as_str).chain(failed_program).collect();
    for error in &errors {
        cases.push(case("", error, "", &format!("<error{}/>", attribute("message", error))));
    }
    for gap in &results.gaps {
        let sentence = gap.to_string();
        cases.push(case(&gap.kernel, &sentence, "", &format!("<skipped{}/>", attribute("message", &sentence))));
    }
    for kernel in results.launches.keys() {
        if !results.reports.iter().any(|report| report.kernel == *kernel) {
            cases.push(case(kernel, &format!("kernel `{kernel}`"), "", ""));
        }
    }
    let counts = format!(
        r#"tests="{}" failures="{}" errors="{}" skipped="{}""#,
        cases.len(),
        results.reports.len(),
        errors.len(),
        results.gaps.len()
    );
    let summary: Vec<_> = results.summary_of_suppressed().into_iter().chain([results.summary()]).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"clift\" {counts}>\n{}    \
         <system-out>{}</system-out>\n  </testsuite>\n</testsuites>",
        cases.concat(),
        escape(&summary.join("\n")),
    )
}
