//! Runs a program to its end, and gathers the lines of JSON that the driver writes in it and in all its children.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::NamedTempFile;

pub struct Log(NamedTempFile);

impl Log {
    /// Names a new file in one of the driver's settings.
    pub fn new(command: &mut Command, setting: &str) -> Result<Self> {
        let file = tempfile::Builder::new().prefix("clift-").tempfile().context("cannot make a temporary file")?;
        command.env(setting, file.path());
        Ok(Self(file))
    }

    pub fn entries(&self) -> impl Iterator<Item = Result<Value>> {
        BufReader::new(self.0.as_file()).lines().map(|line| Ok(serde_json::from_str(&line?)?))
    }
}

/// Done before the program starts, so that a bad path wastes no run.
pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Gives the status that a shell would. It outlives the signals that end a program, so that a run which is cut short
/// still gives its results.
pub fn wait_for(command: &mut Command) -> io::Result<u8> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn forward(signal: libc::c_int) {
        // SAFETY: `kill` may be called in a handler.
        unsafe { libc::kill(CHILD.load(Ordering::Relaxed), signal) };
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    // A terminal sends the first two to the child itself.
    let handle = |from_others| {
        let from_terminal = [libc::SIGINT, libc::SIGQUIT].map(|signal| (signal, libc::SIG_IGN));
        for (signal, action) in
            from_terminal.into_iter().chain([(libc::SIGTERM, from_others), (libc::SIGHUP, from_others)])
        {
            // SAFETY: each action is a valid one.
            unsafe { libc::signal(signal, action) };
        }
    };
    handle(forward as *const () as libc::sighandler_t);
    let status = child.wait();
    handle(libc::SIG_DFL);
    status.map(|status| status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
