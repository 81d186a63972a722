//! What became of each case, as a table and as JUnit XML.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cts::matches;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Pass,
    Fail,
    Skip,
    Timeout,
}

impl Verdict {
    pub fn pass_if(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub verdict: Verdict,
    pub seconds: f64,
    /// How a failure ended.
    pub ending: String,
}

/// Cases that are expected to fail, each with its reason.
pub struct Known(Vec<(String, String)>);

impl Known {
    /// A line is `CASE: REASON`, where the case may end in `*`.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let entry = |line: &str| {
            let (case, reason) = line.split_once(": ").with_context(|| format!("`{line}` gives no reason"))?;
            Ok((case.to_owned(), reason.to_owned()))
        };
        lines.map(entry).collect::<Result<_>>().map(Self)
    }

    fn reason(&self, record: &Record) -> Option<&str> {
        self.0.iter().find(|(pattern, _)| matches(pattern, &record.name)).map(|(_, reason)| reason.as_str())
    }

    /// What makes this record fail the run, if anything.
    pub fn surprise(&self, record: &Record) -> Option<&'static str> {
        match (record.verdict, self.reason(record)) {
            (Verdict::Fail, None) => Some("new failure"),
            (Verdict::Timeout, None) => Some("new time-out"),
            (Verdict::Pass, Some(_)) => Some("unexpected pass"),
            _ => None,
        }
    }
}

impl Record {
    fn title_and_case(&self) -> (&str, &str) {
        self.name.rsplit_once('/').unwrap_or_default()
    }
}

pub fn table(records: &[Record]) -> String {
    let mut rows = BTreeMap::<&str, [usize; 4]>::new();
    let mut total = [0; 4];
    for record in records {
        rows.entry(record.title_and_case().0).or_default()[record.verdict as usize] += 1;
        total[record.verdict as usize] += 1;
    }
    let row = |(title, [pass, fail, skip, timeout]): (&str, [usize; 4])| {
        format!("| {title} | {pass} | {fail} | {skip} | {timeout} |\n")
    };
    let rows: String = rows.into_iter().chain([("Total", total)]).map(row).collect();
    format!("| Suite | Pass | Fail | Skip | Time-out |\n|---|---|---|---|---|\n{rows}")
}

fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '&' | '<' | '>' | '"' | '\n' => format!("&#{};", c as u32),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// Known failures count as skipped there, so that CI shows red exactly where the run fails.
pub fn junit(records: &[Record], known: &Known) -> String {
    let case = |record: &Record| {
        let body = match (known.surprise(record), known.reason(record), record.verdict) {
            (Some(surprise), ..) => format!("<failure message=\"{surprise}\">{}</failure>", escape(&record.ending)),
            (_, _, Verdict::Skip) => "<skipped/>".to_owned(),
            (_, Some(reason), _) => format!("<skipped message=\"known failure: {}\"/>", escape(reason)),
            _ => String::new(),
        };
        let (title, case) = record.title_and_case();
        let (title, case, seconds) = (escape(title), escape(case), record.seconds);
        format!("  <testcase classname=\"{title}\" name=\"{case}\" time=\"{seconds:.3}\">{body}</testcase>\n")
    };
    let cases: String = records.iter().map(case).collect();
    let [tests, failures, skipped] = ["<testcase", "<failure", "<skipped"].map(|tag| cases.matches(tag).count());
    let counts = format!("tests=\"{tests}\" failures=\"{failures}\" skipped=\"{skipped}\"");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"Clift\" {counts}>\n{cases}</testsuite>\n")
}
