//! Runs part of a test in a process of its own: for settings that the driver reads once, output, and crashes.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Which of a test's children this process is.
const SELECTED: &str = "CLIFT_TEST_CHILD";
/// A child that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(240);
const BEGIN: &str = "<child begins>\n";

thread_local! {
    static CHILDREN: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// How many times as long as usual a process may take before it counts as hung, as under an emulator.
pub fn slowdown() -> u32 {
    env::var("CLIFT_TEST_SLOWDOWN").map_or(1, |factor| factor.parse().expect("CLIFT_TEST_SLOWDOWN is a whole number"))
}

/// Runs `body` in a child with these variables set, and panics if it fails.
#[track_caller]
pub fn in_child(settings: &[(&str, &str)], body: impl FnOnce()) {
    settings.iter().fold(Child::new(), |child, (name, value)| child.env(name, value)).run(body).assert_success();
}

/// A child process that reruns the current test up to its `run`, runs the body, and exits.
///
/// Children share their parent's cache. Whatever a test does before a `run` happens again in that child, where earlier
/// `run`s do nothing and give an empty, successful [`Outcome`]: so start all children first, then look at outcomes.
pub struct Child {
    command: Command,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub status: ExitStatus,
    /// What the body and the driver wrote.
    pub stdout: String,
    pub stderr: String,
}

impl Default for Child {
    fn default() -> Self {
        Self::new()
    }
}

impl Child {
    pub fn new() -> Self {
        crate::driver::prepare();
        let mut command = Command::new(env::current_exe().expect("the path of this program"));
        // Otherwise the driver would find each kernel in its test's own file, and count lines from that file's start.
        command.env("CLIFT_SOURCE_ROOT", "/nonexistent");
        Self { command }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Call this on the test's own thread, which bears the test's name.
    pub fn run(mut self, body: impl FnOnce()) -> Outcome {
        let number = CHILDREN.replace(CHILDREN.get() + 1).to_string();
        match env::var(SELECTED) {
            Ok(selected) if selected == number => {
                print!("{BEGIN}");
                body();
                std::process::exit(0);
            }
            Ok(_) => return Outcome::default(),
            Err(_) => {}
        }
        let test = thread::current().name().expect("a test's thread").to_owned();
        self.command.args([&test, "--exact", "--include-ignored", "--nocapture"]).env(SELECTED, number);
        let mut outcome = Outcome::of(&mut self.command, PATIENCE).expect("the child hangs");
        let remark_of_harness = format!("test {test} has been running for over 60 seconds\n");
        match outcome.stdout.split_once(BEGIN) {
            Some((_, written)) => outcome.stdout = written.replace(&remark_of_harness, ""),
            None => panic!("the child never reached its body: {outcome:?}"),
        }
        outcome
    }
}

impl Outcome {
    /// Runs a command to its end, or kills it and gives nothing once the time is up.
    pub fn of(command: &mut Command, limit: Duration) -> Option<Self> {
        let limit = limit.saturating_mul(slowdown());
        // Files, unlike pipes, neither fill up nor make us wait for grandchildren.
        let mut files = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
        let [stdout, stderr] = files.each_ref().map(|file| file.try_clone().expect("a free descriptor"));
        let mut child = command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn().expect("the child starts");
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().expect("the child's status") {
                break status;
            }
            if start.elapsed() > limit {
                child.kill().and_then(|()| child.wait()).expect("the child ends");
                return None;
            }
            thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)));
        };
        let [stdout, stderr] = files.each_mut().map(|file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the child's output");
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Some(Self { status, stdout, stderr })
    }

    #[track_caller]
    pub fn assert_success(&self) {
        assert!(self.status.success(), "the child ended with {}:\n{}\n{}", self.status, self.stdout, self.stderr);
    }
}
