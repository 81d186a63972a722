//! Runs a program to its end, and passes signals on to it. The command outlives the signals that end a program, so that
//! a run which is cut short still gives its results.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

use signal_hook::consts::{SIGCHLD, SIGCONT, SIGINT, SIGTSTP, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::system;
use crate::witness::Witness;

pub fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    // A signal that is ignored, as under `nohup`, must stay so, for the program inherits that.
    let passed_on = system::signals_between_processes().filter(|&signal| !system::is_ignored(signal));
    let mut signals = Signals::new(passed_on.chain([SIGCHLD]))?;
    let mut witness = Witness::start().ok();
    system::end_with_us(command);
    let program = command.spawn()?.id();

    // The program has inherited what the command was given. These changes are for the command alone.
    system::unblock_signals();
    system::ignore(SIGXFSZ);
    system::allow_many_descriptors();

    for signal in signals.forever() {
        if signal == SIGCHLD {
            // Adopted orphans end here too.
            if let Some((_, status)) = std::iter::from_fn(system::reap).find(|&(child, _)| child == program) {
                return Ok(status);
            }
            continue;
        }
        if signal == SIGCONT {
            witness.iter().for_each(Witness::resume);
            system::send_signal(program, signal);
            continue;
        }
        let reached_the_group = witness.as_mut().is_some_and(|witness| witness.also_got(signal));
        if !(reached_the_group && system::shares_our_group(program)) {
            system::send_signal(program, signal);
        }
        if signal == SIGTSTP {
            // A shell takes the terminal back only once its own child has stopped.
            system::take_default_action(signal);
        }
    }
    unreachable!("nothing closes the stream of signals")
}

/// Gives the status that a shell would. After an interrupt the command dies of one too, since only then does a shell
/// leave its loop or script.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let signal = system::fatal_signal(status);
    if signal == Some(SIGINT) {
        system::take_default_action(SIGINT);
    }
    ExitCode::from(status.code().or(signal.map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
