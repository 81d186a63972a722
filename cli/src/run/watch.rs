//! Runs a program to its end, and passes signals on to it. The command outlives the signals that end a program, so that
//! a run which is cut short still gives its results.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

use clift_system::signals::{self, SIGCHLD, SIGCONT, SIGINT, SIGTSTP};
use clift_system::{children, resource_limits};
use signal_hook::iterator::Signals;

use super::witness::Witness;

pub fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    // A signal that is ignored, as under `nohup`, must stay so, for the program inherits that.
    let passed_on = signals::between_processes().into_iter().filter(|&signal| !signals::is_ignored(signal));
    let mut incoming = Signals::new(passed_on.chain([SIGCHLD]))?;
    let mut witness = Witness::start().ok();
    children::end_with_us(command);
    let program = command.spawn()?.id();

    // The program has inherited what the command was given. These changes are for the command alone.
    signals::unblock_all();
    signals::survive_file_size_limit();
    // The command holds a socket for each process that uses Clift.
    resource_limits::allow_many_descriptors();

    for signal in incoming.forever() {
        if signal == SIGCHLD {
            // Adopted orphans end here too.
            if let Some((_, status)) = std::iter::from_fn(children::reap).find(|&(child, _)| child == program) {
                return Ok(status);
            }
            continue;
        }
        if signal == SIGCONT {
            witness.iter().for_each(Witness::resume);
            signals::send(program, signal);
            continue;
        }
        let reached_the_group = witness.as_mut().is_some_and(|witness| witness.also_got(signal));
        if !(reached_the_group && children::shares_our_group(program)) {
            signals::send(program, signal);
        }
        if signal == SIGTSTP {
            // A shell takes the terminal back only once its own child has stopped.
            signals::take_default_action(signal);
        }
    }
    unreachable!("nothing closes the stream of signals")
}

/// Gives the status that a shell would. After an interrupt the command dies of one too, since only then does a shell
/// leave its loop or script.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let signal = children::fatal_signal(status);
    if signal == Some(SIGINT) {
        signals::take_default_action(SIGINT);
    }
    ExitCode::from(status.code().or(signal.map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
