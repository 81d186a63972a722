//! Lends compiler processes to the threads that build, starting no more of them than there are cores.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::installation;
use crate::process::{Failure, Process};
use crate::protocol::{self, Request, Response};

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Process>,
    lent: usize,
}

/// The right to run one process. Dropping it returns that right, and the process if it still lives.
struct Loan<'a> {
    pool: &'a Pool,
    process: Option<Process>,
}

impl Pool {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn unload(&self) {
        let idle = std::mem::take(&mut self.state().idle);
        drop(idle);
    }

    /// As `unload`, but does nothing if the lock is held. A host may exit from a signal handler that interrupts its holder.
    pub fn try_unload(&self) {
        let idle = self.state.try_lock().map(|mut state| std::mem::take(&mut state.idle));
        drop(idle);
    }

    fn borrow(&self) -> Loan<'_> {
        // Two at least, so that one long build does not hold up all the others.
        let is_full = |state: &mut State| {
            state.lent >= 2 && state.lent >= std::thread::available_parallelism().map_or(0, usize::from)
        };
        let mut state = self.returned.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner);
        state.lent += 1;
        Loan { pool: self, process: state.idle.pop() }
    }

    /// An error says why there is no response.
    pub fn run(&self, request: &Request) -> Result<Response, String> {
        let request = protocol::frame(request);
        let mut loan = self.borrow();
        let installation = installation::get();
        let program = installation.program.display();
        let cannot_start = |error| format!("cannot start the compiler process {program}: {error}");
        loop {
            let is_new = loan.process.is_none();
            let mut process = match loan.process.take() {
                Some(process) => process,
                None => Process::start(installation).map_err(cannot_start)?,
            };
            match process.exchange(&request) {
                Ok(response) => {
                    loan.process = Some(process);
                    return Ok(response);
                }
                Err(Failure::Died(reason)) => return Err(reason),
                Err(Failure::Gone) if is_new => {
                    process.end().map_err(cannot_start)?;
                    return Err(format!(
                        "the compiler process died as it started; {program} may be damaged or from another release"
                    ));
                }
                // It retires when it has been idle for long or has grown large.
                Err(Failure::Gone) => {}
            }
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        state.lent -= 1;
        state.idle.extend(self.process.take());
        self.pool.returned.notify_one();
    }
}
