//! What becomes of reports: how they are merged and suppressed, the formats for CI, and the plugin for pytest.

mod formats;
mod merging;
mod plugin;
mod processes;
mod suppression;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use clift_conformance::{Outcome, artifact};
use serde_json::Value;
use tempfile::TempDir;

use crate::command::{clift, outcome};

const KERNELS: &str = include_str!("kernels.cl");

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let ended = outcome(command);
    ended.assert_success();
    ended.stdout
}

/// The Python environment that has pytest and the validators.
fn python_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let made = Command::new(in_repository("scripts/test-python")).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        String::from_utf8(made.stdout).unwrap().trim().into()
    });
    &FOLDER
}

/// A Git working tree with `kernels.cl`, and the programs `host` and `send`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        static HOST: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let folder = tempfile::tempdir().unwrap();
            let source = in_repository("conformance/tests/driver/reports/host.c");
            succeed(Command::new("clang-22").arg(source).arg("-lOpenCL").current_dir(&folder));
            fs::read(folder.path().join("a.out")).unwrap()
        });
        let project = Self(tempfile::Builder::new().prefix("a project ").tempdir().unwrap());
        fs::create_dir(project.path(".git")).unwrap();
        project.write("kernels.cl", KERNELS);
        project.write("host.copy", &*HOST);
        // A file that this process has had open for writing may be busy, if another test forked meanwhile.
        succeed(Command::new("install").args(["host.copy", "host"]).current_dir(&project.0));
        let send = in_repository("conformance/tests/driver/reports/send.py");
        succeed(Command::new("install").arg(send).arg("send").current_dir(&project.0));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The tests themselves may run in GitHub Actions, or with a wish for colour.
    fn enter(&self, mut command: Command) -> Command {
        command.current_dir(&self.0).env_remove("GITHUB_ACTIONS").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    /// Runs a script under `clift run --check`. The reports are then in `out.json`.
    fn command(&self, options: &[&str], script: &str) -> Command {
        let mut command = self.enter(clift());
        command.args(["run", "--check", "--json", "out.json"]).args(options).args(["sh", "-c", script]);
        command
    }

    fn check(&self, options: &[&str], script: &str) -> Outcome {
        outcome(&mut self.command(options, script))
    }

    /// Runs a script on Clift without the command.
    fn bare(&self, settings: &[(&str, &str)], script: &str) -> Outcome {
        let mut command = self.enter(Command::new("sh"));
        outcome(command.args(["-c", script]).env("OCL_ICD_VENDORS", artifact("libclift.so")).envs(settings.to_vec()))
    }

    /// The kernel of each report in `out.json`.
    fn guilty_kernels(&self) -> Vec<String> {
        let reports = self.json("out.json");
        reports.as_array().unwrap().iter().map(|report| report["kernel"].as_str().unwrap().into()).collect()
    }

    /// Has other people's software read a file, and gives what `read_back.py` prints.
    fn read_back(&self, name: &str) -> Value {
        let mut command = Command::new(python_folder().join("bin/python"));
        command.arg(in_repository("conformance/tests/driver/reports/read_back.py")).arg(self.path(name));
        serde_json::from_str(&succeed(command.arg(python_folder().join("sarif-schema.json")))).unwrap()
    }
}

/// Looks for the words in both streams.
#[track_caller]
fn assert_ends(ended: &Outcome, status: i32, words: &[&str]) {
    let printed = format!("{}{}", ended.stdout, ended.stderr);
    let missing: Vec<_> = words.iter().filter(|words| !printed.contains(**words)).collect();
    assert!(
        ended.status.code() == Some(status) && missing.is_empty(),
        "{}, without {missing:?}:\n{printed}",
        ended.status
    );
}
