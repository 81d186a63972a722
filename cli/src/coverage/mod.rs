//! `--coverage` and `clift coverage`: merge the data that the driver has gathered, write it as LCOV, and print a table.

mod lcov;
mod merge;
mod table;

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clift_frontend::coverage::Uncovered;
use clift_report::counted;
use clift_runtime::checked_run::PROCESS_NAME;
use clift_runtime::covered_run::{FOLDER_PREFIX, VARIABLE};
use clift_runtime::tools::coverage::folder::{self, Mishaps};
use clift_system::{permissions, threads};
use merge::{Merged, Summary};
use tempfile::TempDir;

use crate::files;

/// The options of a command that runs kernels.
#[derive(clap::Args)]
pub struct CoverageArguments {
    /// Write how often kernels' lines, branches and functions ran to this file as LCOV, and print a table by file
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Fail if less than this share of kernels' lines ran, or if some could not be counted
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, requires = "coverage")]
    fail_under: Option<f64>,
    /// Give the coverage of only this file, or of the files in this folder
    #[arg(long, value_name = "PATH", value_parser = parse_existing, requires = "coverage")]
    coverage_include: Vec<PathBuf>,
}

impl CoverageArguments {
    /// The LCOV file, if coverage is asked for.
    pub fn file(&self) -> Option<&Path> {
        self.coverage.as_deref()
    }
}

/// The arguments of `clift coverage`.
#[derive(clap::Args)]
pub struct MergeArguments {
    /// Write the coverage to this file as LCOV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Fail if less than this share of kernels' lines ran, or if some could not be counted
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_under: Option<f64>,
    /// Give the coverage of only this file, or of the files in this folder
    #[arg(long, value_name = "PATH", value_parser = parse_existing)]
    include: Vec<PathBuf>,
    /// Folders that CLIFT_COVERAGE_DIR named while programs ran
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|percent| (0.0..=100.0).contains(percent)).ok_or("expected a number from 0 to 100")
}

fn parse_existing(text: &str) -> std::io::Result<PathBuf> {
    Path::new(text).canonicalize()
}

/// A verdict's number is the command's status, if nothing else failed.
#[derive(Clone, Copy)]
pub enum Verdict {
    Enough = 0,
    /// There is a threshold, and nothing was counted, or not everything.
    Incomplete = 4,
    TooLow = 5,
}

/// The coverage of one run.
pub struct Coverage<'a> {
    wishes: Wishes<'a>,
    folder: PathBuf,
    /// It holds the folder, and hides the folder's name from other users.
    _parent: TempDir,
    /// A process that has lost its environment finds the folder among this command's open files.
    _open_folder: File,
}

impl<'a> Coverage<'a> {
    /// Gives nothing without `--coverage`. Call this on the main thread.
    pub fn begin(command: &mut Command, arguments: &'a CoverageArguments) -> Result<Option<Self>> {
        let CoverageArguments { coverage: Some(path), fail_under, coverage_include } = arguments else {
            return Ok(None);
        };
        let wishes = Wishes { lcov: Some(files::create(path)?), fail_under: *fail_under, include: coverage_include };
        let make = || {
            // Tests may run as another user. Only those who are told the folder's name can reach it.
            let parent = files::temporary_folder("clift-", 0o711)?;
            let folder = std::path::absolute(
                tempfile::Builder::new().prefix(FOLDER_PREFIX).rand_bytes(16).tempdir_in(&parent)?.keep(),
            )?;
            permissions::set_mode(&folder, 0o777)?;
            std::io::Result::Ok(Self { wishes, _open_folder: File::open(&folder)?, folder, _parent: parent })
        };
        let coverage = make().context("cannot make a temporary folder")?;
        threads::set_name(PROCESS_NAME);
        command.env(VARIABLE, &coverage.folder);
        Ok(Some(coverage))
    }

    pub fn finish(self) -> Result<Verdict> {
        self.wishes.fulfil(&[self.folder])
    }
}

/// `clift coverage`.
pub fn merge(arguments: &MergeArguments) -> Result<ExitCode> {
    let lcov = arguments.output.as_deref().map(files::create).transpose()?;
    let wishes = Wishes { lcov, fail_under: arguments.fail_under, include: &arguments.include };
    Ok(ExitCode::from(wishes.fulfil(&arguments.folders)? as u8))
}

/// What is to become of the data.
struct Wishes<'a> {
    lcov: Option<File>,
    fail_under: Option<f64>,
    include: &'a [PathBuf],
}

impl Wishes<'_> {
    fn fulfil(self, folders: &[PathBuf]) -> Result<Verdict> {
        let (mut coverage, mut mishaps) = (Merged::default(), Mishaps::default());
        for path in folders {
            folder::read(path, &mut mishaps, |map, counters| coverage.add(map, counters))
                .with_context(|| format!("cannot read the coverage in {}", path.display()))?;
        }
        let has_any_file = !coverage.files.is_empty();
        if !self.include.is_empty() {
            coverage.files.retain(|path, _| self.include.iter().any(|wanted| Path::new(path).starts_with(wanted)));
        }

        if !coverage.files.is_empty() {
            eprint!("{}", table::text(&coverage));
        }
        for (kernel, count) in &mishaps.stopped {
            let launches = counted(*count, "launch that was", "launches that were");
            eprintln!("clift: coverage leaves out {launches} stopped, of kernel `{kernel}`");
        }
        let gaps = gaps(&coverage, &mishaps, has_any_file);
        gaps.iter().for_each(|gap| eprintln!("clift: {gap}"));
        if let Some(file) = self.lcov {
            lcov::write(&mut BufWriter::new(file), &coverage).context("cannot write the coverage")?;
        }

        let Some(least) = self.fail_under else { return Ok(Verdict::Enough) };
        let lines = Summary::of(coverage.files.values()).lines;
        Ok(if lines.percent().is_some_and(|percent| percent < least) {
            eprintln!("clift: {} of the lines ran, which is under {least}%", table::percentage(lines));
            Verdict::TooLow
        } else if !gaps.is_empty() {
            eprintln!("clift: --fail-under fails the run, since its coverage is not known in full");
            Verdict::Incomplete
        } else {
            Verdict::Enough
        })
    }
}

/// A sentence for each sign that some kernels are missing from the coverage.
fn gaps(coverage: &Merged, mishaps: &Mishaps, has_any_file: bool) -> Vec<String> {
    let describe = |Uncovered { functions, reason }: &Uncovered| {
        format!("coverage leaves out the program with `{}`, because {reason}", functions.join("`, `"))
    };
    let mut gaps: Vec<_> = coverage.uncovered.iter().map(describe).collect();
    if mishaps.has_lost_data {
        gaps.push("some coverage was lost, because a process could not write it. That process has said why".into());
    }
    if coverage.files.is_empty() && has_any_file {
        gaps.push("there is no coverage: none of the kernels lies in the paths to include".into());
    } else if coverage.files.is_empty() && gaps.is_empty() {
        gaps.push(
            "there is no coverage: no kernel was built on Clift. The tests may have been skipped, or may want another \
             platform, or a GPU, which `--as gpu` gives"
                .into(),
        );
    }
    gaps
}
