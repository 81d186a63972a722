//! The text that a run prints when it ends.

use clift_report::{Report, Style, counted, printable};

use crate::run::check::results::Results;

/// How many of a report's tests are named.
const MOST_TESTS: usize = 5;

/// All that is known of a report.
pub fn describe(report: &Report, style: Style) -> String {
    let mut text = report.text(style);
    for test in report.tests.iter().take(MOST_TESTS) {
        text += &format!("\n  test: {}", printable(test));
    }
    if let more @ 1.. = report.tests.len().saturating_sub(MOST_TESTS) {
        text += &format!("\n  and {}", counted(more as u64, "more test", "more tests"));
    }
    format!("{text}\n  count: {}", report.count)
}

/// The place and the title on one line.
pub fn first_line(report: &Report) -> String {
    report.side.site.place().map(|place| printable(&place) + ": ").unwrap_or_default() + &report.headline()
}

pub fn text(results: &Results) -> String {
    let reports = results.reports.iter().map(|report| match report.tests.len() {
        0 => describe(report, Style::of_standard_error()),
        // Each of those tests has shown the whole report.
        tests => format!("{}, in {}", first_line(report), counted(tests as u64, "test", "tests")),
    });
    let summary = results.summary_of_suppressed().into_iter().chain([results.summary()]);
    let gaps = results.gaps.iter().map(ToString::to_string).chain(results.troubles.iter().cloned());
    reports.chain(summary).chain(gaps).map(|text| format!("clift: {text}\n")).collect()
}
