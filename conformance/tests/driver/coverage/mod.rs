//! Coverage, through the command. `host.c` is the program that it runs.

mod binaries;
mod command;
mod counts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use clift_conformance::{Lcov, Outcome};
use tempfile::TempDir;

use crate::command::{clift, outcome};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/coverage");
/// The steps that build all of the example, and launch one of its kernels.
const EXAMPLE_STEPS: &str = "build brighten.cl+edges.cl launch brighten 200";

fn host() -> &'static Path {
    static HOST: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (made, kept) = (folder.path().join("host"), folder.path().with_file_name("coverage-host"));
        outcome(Command::new("clang-22").args(["host.c", "-lOpenCL", "-o"]).arg(&made).current_dir(FOLDER))
            .assert_success();
        fs::rename(made, &kept).unwrap();
        kept
    });
    &HOST
}

/// A folder of kernels, in which the host runs.
struct Project(TempDir);

/// How a run ended, and the coverage of each of the project's files.
#[derive(Debug)]
struct Run {
    outcome: Outcome,
    files: BTreeMap<String, Lcov>,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn example() -> Self {
        let project = Self::with(&[]);
        for file in fs::read_dir(Path::new(FOLDER).join("example")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), project.0.path().join(file.file_name())).unwrap();
        }
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        let root = format!("{}/", self.0.path().canonicalize().unwrap().display());
        fs::read_to_string(self.0.path().join(name)).unwrap().replace(&root, "")
    }

    /// The command with these arguments, in which `HOST` stands for the host.
    fn clift(&self, arguments: &str) -> Command {
        let mut command = clift();
        command.args(arguments.split_whitespace().map(|word| if word == "HOST" { host() } else { Path::new(word) }));
        command.current_dir(&self.0);
        command
    }

    /// Runs a command that writes `out.info`.
    fn run(&self, command: &mut Command) -> Run {
        Run { outcome: outcome(command), files: Lcov::parse(&self.read("out.info")) }
    }

    fn try_cover(&self, options: &str, steps: &str) -> Run {
        self.run(&mut self.clift(&format!("run --coverage out.info {options} -- HOST {steps}")))
    }

    #[track_caller]
    fn cover(&self, steps: &str) -> Run {
        let run = self.try_cover("--fail-under 0", steps);
        run.outcome.assert_success();
        run
    }

    /// Runs the host without coverage, and gives what it printed.
    #[track_caller]
    fn run_plainly(&self, steps: &str) -> String {
        let ended = outcome(&mut self.clift(&format!("run -- HOST {steps}")));
        ended.assert_success();
        ended.stdout
    }
}

impl Run {
    fn calls(&self, file: &str, function: &str) -> u64 {
        self.files[file].functions[function].1
    }

    #[track_caller]
    fn assert_says(&self, status: i32, words: &str) {
        assert!(self.outcome.status.code() == Some(status) && self.outcome.stderr.contains(words), "{self:?}");
    }

    /// Each line of the file's text starts with a comment that holds its count, or has no count.
    #[track_caller]
    fn assert_counts_as_marked(&self, file: &str, text: &str) {
        let mark = |(number, line): (u32, &str)| {
            let (count, _) = line.trim_start_matches('\u{feff}').strip_prefix("/*")?.split_once("*/")?;
            Some((number, count.trim().parse().ok()?))
        };
        let marked: BTreeMap<u32, u64> = (1..).zip(text.lines()).filter_map(mark).collect();
        assert_eq!(self.files[file].lines, marked, "{:?}", self.outcome);
    }
}
