//! `clift run --attach`: a run whose program is the test runner that has started this command. The plugin for pytest is the
//! other end, and this exchange is private to the two.
//!
//! The command prints one line of JSON, which tells the runner how to become part of the run. The runner answers with a
//! line when its tests are over, and the command then gives its results as it does after any program.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::check::Check;
use crate::files;

/// Says whether the runner's tests have all run and passed. `command` has the environment that a program would get.
pub fn serve(command: &Command, check: Option<&Check>) -> Result<bool> {
    let environment =
        command.get_envs().map(|(name, value)| (name.as_encoded_bytes(), value.map(OsStr::as_encoded_bytes)));
    let welcome = json!({
        "environment": environment.collect::<Vec<_>>(),
        "library": files::library()?.as_os_str().as_encoded_bytes(),
        "sockets": check.map(Check::listen_for_runners).transpose()?,
    });
    writeln!(io::stdout(), "{welcome}")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer == "passed\n")
}
