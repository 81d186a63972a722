//! Tells a signal that was sent to the command alone from one that was sent to its whole process group.
//!
//! A terminal's Ctrl-C, and many a CI runner, signal the group. The program is in that group, so passing such a signal on
//! would deliver it twice. A signal does not say whom else it reached. So a second process waits in the group with its
//! signals blocked, and the command asks whether it has the same one.

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::process::{Child, ExitCode, Stdio};

use clift_system::{children, signals, threads};

/// The witness runs under this name, which `pkill clift` does not match.
pub const NAME: &str = "signal-witness";

/// It ends when this is dropped, which closes its input.
pub struct Witness(Child);

impl Witness {
    pub fn start() -> io::Result<Self> {
        let mut command = children::own_program_as(NAME);
        signals::block_in(&mut command, &signals::between_processes());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Self)
    }

    /// A witness that was stopped with its group would never answer.
    pub fn resume(&self) {
        signals::send(self.0.id(), signals::SIGCONT);
    }

    pub fn also_got(&mut self, signal: c_int) -> bool {
        let (Some(questions), Some(answers)) = (&mut self.0.stdin, &mut self.0.stdout) else { return false };
        let mut answer = [0];
        questions.write_all(&[signal as u8]).and_then(|()| answers.read_exact(&mut answer)).is_ok() && answer == [1]
    }
}

/// The witness's whole life. A question is a signal's number, and the answer is 1 if that signal has come.
pub fn serve() -> ExitCode {
    threads::set_name(NAME);
    let mut answers = io::stdout();
    for signal in io::stdin().lock().bytes().map_while(Result::ok) {
        let has_come = signals::take_pending(signal.into());
        if answers.write_all(&[has_come.into()]).and_then(|()| answers.flush()).is_err() {
            break;
        }
    }
    ExitCode::SUCCESS
}
