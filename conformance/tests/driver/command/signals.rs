//! Signals reach the program of `clift run --check` or `--trace` exactly once.

use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command, Stdio};

use clift_conformance::artifact;
use libc::{SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use tempfile::TempDir;

use super::stdout;

/// Prints the number of each signal that it gets, and who sent it.
const ECHO: &str = "
import os, signal
signals = signal.valid_signals()
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
print('ready', flush=True)
while info := signal.sigtimedwait(signals, 100):
    print(info.si_signo, 'passed on' if info.si_pid == os.getppid() else 'direct', flush=True)
";

struct Run {
    command: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// A command that is killed cannot remove its temporary files.
    _temporary: TempDir,
}

impl Run {
    /// Starts the command in a group of its own, and waits for the program's first line.
    fn start(option: &str, program: &[&str]) -> Self {
        let mut command = Command::new("env");
        command.arg("--default-signal").arg(artifact("clift")).args(["run", option, "--"]).args(program);
        let temporary = tempfile::tempdir().unwrap();
        command.env("TMPDIR", temporary.path());
        let mut command = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(command.stdout.take().unwrap()).lines();
        let mut run = Self { command, lines, _temporary: temporary };
        assert_eq!(run.line().as_deref(), Some("ready"));
        run
    }

    fn line(&mut self) -> Option<String> {
        self.lines.next().map(Result::unwrap)
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the process is our child, and has not been waited for.
        unsafe { libc::kill(self.command.id() as i32, signal) };
    }

    fn signal_group(&self, signal: i32) {
        // SAFETY: the group is our child's own.
        unsafe { libc::killpg(self.command.id() as i32, signal) };
    }
}

#[test]
fn a_signal_reaches_the_program_once_whether_it_was_sent_to_the_command_or_the_group() {
    for option in ["--check", "--trace=/dev/null"] {
        let mut run = Run::start(option, &["/usr/bin/python3", "-c", ECHO]);
        for signal in [SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2] {
            run.signal(signal);
            assert_eq!(run.line(), Some(format!("{signal} passed on")));
            run.signal_group(signal);
            assert_eq!(run.line(), Some(format!("{signal} direct")));
            // A second copy would come before this later signal.
            run.signal(SIGALRM);
            assert_eq!(run.line(), Some(format!("{SIGALRM} passed on")));
        }
        // The program's output ends because it is killed too.
        run.signal(SIGKILL);
        assert_eq!(run.line(), None);
        run.command.wait().unwrap();
    }
}

#[test]
fn the_status_tells_what_a_signal_did_to_the_program() {
    let status_after = |signal, script| {
        let mut run = Run::start("--check", &["sh", "-c", script]);
        run.signal(signal);
        run.command.wait().unwrap()
    };
    assert_eq!(status_after(SIGINT, "echo ready; exec sleep 100").signal(), Some(SIGINT));
    assert_eq!(status_after(SIGTERM, "echo ready; exec sleep 100").code(), Some(128 + SIGTERM));
    assert_eq!(status_after(SIGINT, "trap 'exit 7' INT; echo ready; while :; do sleep 0.1; done").code(), Some(7));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let mut command = Command::new("nohup");
    command.arg(artifact("clift")).args(["run", "--trace=/dev/null", "sh", "-c", "kill -HUP $PPID $$; echo alive"]);
    assert_eq!(stdout(&mut command), "alive\n");
}
