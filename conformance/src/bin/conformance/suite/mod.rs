//! Runs a suite from outside the project, each case in its own process.

mod clients;
mod cts;
mod results;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
pub use clients::Client;
use clift_conformance::{Outcome, artifact};
pub use cts::Cts;
use results::{Known, Record, Verdict};

#[derive(clap::Args)]
pub struct Options {
    /// Run the cases whose names start with one of these, such as `Basic/` or `Math/exp`
    #[arg(global = true, long, value_delimiter = ',')]
    only: Vec<String>,
    /// A file of known failures, one `CASE: REASON` to a line
    #[arg(global = true, long)]
    known: Option<PathBuf>,
    /// The folder for results and for the logs of failures
    #[arg(global = true, long, default_value = "target/suite")]
    out: PathBuf,
    /// Keep the results that are in that folder, and run only the other cases
    #[arg(global = true, long)]
    resume: bool,
    /// Seconds that one case may take
    #[arg(global = true, long, default_value_t = 900)]
    timeout: u64,
}

/// Looks at the output of a case that exited well, and at the file of verdicts that Khronos' programs write.
type Judge = fn(&Outcome, &str) -> Verdict;

pub struct Case {
    /// A title, a slash, and the suite's own name for the case.
    name: String,
    command: Command,
    judge: Judge,
}

impl Case {
    fn new<'a>(name: String, program: &Path, arguments: impl IntoIterator<Item = &'a str>, judge: Judge) -> Self {
        let mut command = Command::new(program);
        command.args(arguments);
        Self { name, command, judge }
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn run_case(case: &mut Case, out: &Path, limit: Duration) -> Result<Record> {
    let record =
        |verdict, seconds, ending: &str| Record { name: case.name.clone(), verdict, seconds, ending: ending.into() };
    let program = Path::new(case.command.get_program());
    if program.is_absolute() && !program.is_file() {
        return Ok(record(Verdict::Skip, 0.0, "the program was not built"));
    }
    let report = tempfile::NamedTempFile::new()?;
    case.command.env("CL_CONFORMANCE_RESULTS_FILENAME", report.path());
    let start = Instant::now();
    let outcome = Outcome::of(&mut case.command, limit);
    let seconds = start.elapsed().as_secs_f64();
    let Some(outcome) = outcome else { return Ok(record(Verdict::Timeout, seconds, "")) };

    let verdict = if outcome.status.success() { (case.judge)(&outcome, &read(report.path())?) } else { Verdict::Fail };
    if verdict != Verdict::Fail {
        return Ok(record(verdict, seconds, ""));
    }
    let Outcome { status, stdout, stderr } = outcome;
    let log = out.join(case.name.replace(|c: char| !c.is_alphanumeric(), "_")).with_extension("log");
    fs::write(&log, [stdout, stderr].concat())?;
    Ok(record(Verdict::Fail, seconds, &format!("{status}; see {}", log.display())))
}

/// False if a case failed that is not known to, or passed though it is.
pub fn run(cases: impl FnOnce() -> Result<Vec<Case>>, options: &Options) -> Result<bool> {
    // The suite inherits the driver that this chooses.
    artifact("libclift.so");
    let known = Known::parse(&options.known.as_deref().map(read).transpose()?.unwrap_or_default())?;
    let mut cases = cases()?;
    cases.retain(|case| options.only.is_empty() || options.only.iter().any(|start| case.name.starts_with(start)));
    ensure!(!cases.is_empty(), "no case has such a name");

    fs::create_dir_all(&options.out).with_context(|| format!("cannot make {}", options.out.display()))?;
    let path = options.out.join("results.jsonl");
    let kept = if options.resume && path.exists() { read(&path)? } else { String::new() };
    // A run that was cut short may have left half a line.
    let parsed = kept.lines().filter_map(|line| serde_json::from_str::<Record>(line).ok());
    let mut done: HashMap<_, _> = parsed.map(|record| (record.name.clone(), record)).collect();
    let mut journal =
        File::options().create(true).write(true).append(options.resume).truncate(!options.resume).open(path)?;

    let mut records = Vec::new();
    let count = cases.len();
    for (number, case) in (1..).zip(&mut cases) {
        let record = match done.remove(&case.name) {
            Some(record) => record,
            None => {
                eprint!("[{number}/{count}] {} ", case.name);
                let record = run_case(case, &options.out, Duration::from_secs(options.timeout))?;
                eprintln!("{:?} {:.1} s {}", record.verdict, record.seconds, record.ending);
                write!(journal, "\n{}", serde_json::to_string(&record)?)?;
                record
            }
        };
        records.push(record);
    }

    let table = results::table(&records);
    fs::write(options.out.join("table.md"), &table)?;
    fs::write(options.out.join("junit.xml"), results::junit(&records, &known))?;
    print!("{table}");
    let surprises = records.iter().filter_map(|record| Some((known.surprise(record)?, &record.name)));
    Ok(surprises.inspect(|(surprise, name)| println!("{surprise}: {name}")).count() == 0)
}
