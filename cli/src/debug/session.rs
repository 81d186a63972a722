//! The command line that starts a program under gdb or lldb.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use clift_system::debugger::Debugger;

#[derive(clap::Args)]
pub struct SessionArguments {
    /// Stop at a kernel, a function or a line, such as `scale` or `scale.cl:12`
    #[arg(short, long = "break", value_name = "WHERE")]
    breakpoints: Vec<String>,
    /// The gdb or lldb to use
    #[arg(long, value_name = "PROGRAM", default_value = "gdb")]
    debugger: PathBuf,
    /// Give the debugger this command once the program has stopped
    #[arg(short = 'x', long = "execute", value_name = "COMMAND", allow_hyphen_values = true)]
    commands: Vec<String>,
    /// Leave the debugger after those commands
    #[arg(long)]
    batch: bool,
    /// Pass this argument to the debugger, before those that start the program
    #[arg(long = "debugger-arg", value_name = "ARGUMENT", allow_hyphen_values = true)]
    debugger_arguments: Vec<OsString>,
}

impl SessionArguments {
    pub fn debugger_command(&self, program: &[OsString]) -> Result<Command> {
        let name = self.debugger.file_name().unwrap_or_default().to_string_lossy();
        let kind =
            Debugger::named(&name).with_context(|| format!("the debugger `{name}` is neither a gdb nor an lldb"))?;
        let mut command = Command::new(&self.debugger);
        match kind {
            Debugger::Gdb => self.add_gdb_arguments(&mut command),
            Debugger::Lldb => self.add_lldb_arguments(&mut command),
        }
        command.args(program);
        Ok(command)
    }

    /// The commands that set the breakpoints, start the program and follow its first stop. `b` means the same to both.
    fn script(&self) -> impl Iterator<Item = String> {
        let breakpoints = self.breakpoints.iter().map(|place| format!("b {place}"));
        breakpoints.chain(["run".into()]).chain(self.commands.iter().cloned())
    }

    fn add_gdb_arguments(&self, command: &mut Command) {
        // No kernel exists when the program starts.
        command.args(["--quiet", "-iex", "set breakpoint pending on", "-iex", "set print thread-events off"]);
        command.args(self.batch.then_some("--batch")).args(&self.debugger_arguments);
        command.args(self.script().flat_map(|line| ["-ex".into(), line])).arg("--args");
    }

    fn add_lldb_arguments(&self, command: &mut Command) {
        // lldb's own batch mode drops the remaining commands at a fault or a report.
        let last = if self.batch { &["settings set auto-confirm true", "quit"][..] } else { &[] };
        let script = self.script().chain(last.iter().map(|&line| line.into()));
        command.args(&self.debugger_arguments).args(script.flat_map(|line| ["--one-line".into(), line])).arg("--");
        if self.batch {
            // After a command that fails, lldb reads further ones until its input ends.
            command.stdin(Stdio::null());
        }
    }
}
