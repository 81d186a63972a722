//! Runs an OpenCL-CTS that is already built, each case in its own process.

mod cases;
mod results;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cases::Case;
use clift_conformance::{Outcome, artifact};
use results::{Known, Record, Verdict};

#[derive(clap::Args)]
pub struct Options {
    /// The suite's build folder, which holds `test_conformance`
    build: PathBuf,
    /// One of the suite's lists, in `test_conformance`
    #[arg(long, default_value = "opencl_conformance_tests_quick.csv")]
    list: PathBuf,
    /// Run the cases whose names start with one of these, such as `Basic/` or `Math/exp`
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// A file of known failures, one `CASE: REASON` to a line
    #[arg(long)]
    known: Option<PathBuf>,
    /// The folder for results and for the logs of failures
    #[arg(long, default_value = "target/cts")]
    out: PathBuf,
    /// Keep the results that are in that folder, and run only the other cases
    #[arg(long)]
    resume: bool,
    /// Seconds that one case may take
    #[arg(long, default_value_t = 900)]
    timeout: u64,
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn run_case(case: &Case, out: &Path, limit: Duration) -> Result<Record> {
    let record =
        |verdict, seconds, ending: &str| Record { name: case.name.clone(), verdict, seconds, ending: ending.into() };
    if !case.program.is_file() {
        return Ok(record(Verdict::Skip, 0.0, "the program was not built"));
    }
    let verdicts = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(&case.program);
    // Programs find their data from their own folder.
    command.args(&case.arguments).current_dir(case.program.with_file_name(""));
    command.env("CL_CONFORMANCE_RESULTS_FILENAME", verdicts.path());
    let start = Instant::now();
    let outcome = Outcome::of(&mut command, limit);
    let seconds = start.elapsed().as_secs_f64();
    let Some(Outcome { status, stdout, stderr }) = outcome else { return Ok(record(Verdict::Timeout, seconds, "")) };

    let verdicts: serde_json::Value = serde_json::from_slice(&fs::read(verdicts.path())?).unwrap_or_default();
    let verdicts: Vec<_> = verdicts["results"].as_object().into_iter().flat_map(|results| results.values()).collect();
    if status.success() && !verdicts.iter().any(|&verdict| verdict == "fail") {
        // A program that gives no verdict has tested nothing.
        let has_passed = verdicts.iter().any(|&verdict| verdict == "pass");
        return Ok(record(if has_passed { Verdict::Pass } else { Verdict::Skip }, seconds, ""));
    }
    let log = out.join(case.name.replace(|c: char| !c.is_alphanumeric(), "_")).with_extension("log");
    fs::write(&log, [stdout, stderr].concat())?;
    Ok(record(Verdict::Fail, seconds, &format!("{status}; see {}", log.display())))
}

/// False if a case failed that is not known to, or passed though it is.
pub fn run(options: &Options) -> Result<bool> {
    // The suite inherits the driver that this chooses.
    artifact("libclift.so");
    let known = Known::parse(&options.known.as_deref().map(read).transpose()?.unwrap_or_default())?;
    let folder = std::path::absolute(options.build.join("test_conformance"))?;
    let mut cases = cases::of_list(&read(&folder.join(&options.list))?, &folder);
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
    for (number, case) in (1..).zip(&cases) {
        let record = match done.remove(&case.name) {
            Some(record) => record,
            None => {
                eprint!("[{number}/{}] {} ", cases.len(), case.name);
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
