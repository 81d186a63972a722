//! Kernels under real debuggers, the code that is compiled for those, and what `perf` is told.

mod command;
mod gdb;
mod jitdump;
mod lldb;
mod results;

use std::fs;
use std::path::Path;
use std::process::Command;

use clift_conformance::Outcome;
use tempfile::TempDir;

use crate::command::{clift, outcome};

/// What `host total_energy` prints.
const TOTAL_ENERGY: &str = "total_energy: 7152 114288 508144 1.38533e+06\n";

/// A copy of `examples/debugging`, with its host built. The folder's name has a space.
struct Example(TempDir);

impl Example {
    fn new() -> Self {
        Self::with_host_sources(&[])
    }

    /// The host is also made of these pieces of C.
    fn with_host_sources(texts: &[&str]) -> Self {
        let example = Self(tempfile::Builder::new().prefix("my kernels").tempdir().unwrap());
        for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/debugging")).unwrap().flatten() {
            fs::copy(file.path(), example.folder().join(file.file_name())).unwrap();
        }
        example.write("more.c", &texts.concat());
        let arguments = ["host.c", "more.c", "-o", "host", "-lOpenCL"];
        outcome(Command::new("clang-22").args(arguments).current_dir(example.folder())).assert_success();
        example
    }

    fn folder(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder().join(name), text).unwrap();
    }

    /// The line of a file that has this text, as `FILE:LINE`.
    #[track_caller]
    fn place(&self, file: &str, text: &str) -> String {
        let lines = fs::read_to_string(self.folder().join(file)).unwrap();
        format!("{file}:{}", 1 + lines.lines().position(|line| line.contains(text)).expect("the file has the text"))
    }

    fn clift(&self) -> Command {
        let mut command = clift();
        // gdb would otherwise ask a server for the system libraries' debug information, where one is configured.
        command.current_dir(self.folder()).env_remove("DEBUGINFOD_URLS");
        command
    }
}

/// What a debugger printed: up to the program's first stop, and then for each command.
struct Transcript {
    outcome: Outcome,
    parts: Vec<String>,
}

impl Transcript {
    #[track_caller]
    fn assert_has(&self, part: usize, wanted: &[&str]) {
        let Outcome { stdout, stderr, .. } = &self.outcome;
        for text in wanted {
            let is_there = self.parts.get(part).is_some_and(|part| part.contains(text));
            assert!(is_there, "part {part} lacks `{text}`:\n{stdout}\n{stderr}");
        }
    }

    /// Each step is a command, with what its output must have.
    #[track_caller]
    fn assert_follows(&self, steps: &[Step]) {
        for (index, (_, wanted)) in steps.iter().enumerate() {
            self.assert_has(index + 1, wanted);
        }
    }
}

type Step<'a> = (&'a str, &'a [&'a str]);
