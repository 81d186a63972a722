//! `clift launch`, `clift run --capture`, `clift replay`, and the timeline of `--trace`.

mod arguments;
mod capturing;
mod format;
mod launch;
mod programs;
mod trace;

use std::path::PathBuf;
use std::{env, fs};

use clift_conformance::{Child, Outcome};
use serde_json::Value;
use tempfile::TempDir;

use crate::command::{clift, outcome};

const SHARED_FOLDER: &str = "CLIFT_TEST_FOLDER";

/// A test's working folder, which its child shares. A capture goes to its subfolder `capture`.
struct Folder {
    path: PathBuf,
    _temporary: Option<TempDir>,
}

impl Folder {
    fn new() -> Self {
        if let Some(path) = env::var_os(SHARED_FOLDER) {
            return Self { path: path.into(), _temporary: None };
        }
        let temporary = tempfile::Builder::new().prefix("with space ").tempdir().unwrap();
        Self { path: temporary.path().into(), _temporary: Some(temporary) }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, contents)).unwrap();
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path.join(name)).unwrap();
        assert!(text.contains(old), "{text}");
        self.write(name, text.replace(old, new));
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path.join(name)).unwrap()).unwrap()
    }

    /// Runs the command here. Spaces separate its arguments, and `~` stands for a space within one.
    fn clift(&self, line: &str) -> Outcome {
        let mut command = clift();
        // Otherwise the order of atomics under a profile would depend on timing.
        command.env("CLIFT_THREADS", "1").env("CLIFT_TIER", "cranelift");
        outcome(command.args(line.split_whitespace().map(|word| word.replace('~', " "))).current_dir(&self.path))
    }

    /// Runs a host in a child, and captures its first launch of the kernel `k`, unless the settings ask for another.
    fn capture_with(&self, settings: &[(&str, &str)], host: impl FnOnce()) -> Outcome {
        let child = Child::new().env(SHARED_FOLDER, &self.path).env("CLIFT_CAPTURE_DIR", self.path.join("capture"));
        let child =
            settings.iter().fold(child.env("CLIFT_CAPTURE", "k"), |child, (name, value)| child.env(name, value));
        child.run(|| {
            env::set_current_dir(&self.path).unwrap();
            host();
        })
    }

    #[track_caller]
    fn capture(&self, host: impl FnOnce()) {
        self.capture_with(&[], host).assert_success();
    }

    /// Replays the capture, which must give the same outputs. Gives the lines before the verdict.
    #[track_caller]
    fn replay(&self, options: &str) -> String {
        let replayed = self.clift(&format!("replay capture {options}"));
        expect(&replayed, 0, &["the outputs are the same as in the capture"]);
        replayed.stdout.split_once("`k` ran on Clift").unwrap().0.into()
    }
}

/// Panics unless a command ended with this status, and printed all of these texts.
#[track_caller]
fn expect(outcome: &Outcome, status: i32, texts: &[&str]) {
    let printed = format!("{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.status.code(), Some(status), "{printed}");
    texts.iter().for_each(|text| assert!(printed.contains(text), "`{text}` is not in:\n{printed}"));
}
