//! Lends compiler processes to the threads that build, starting no more of them than there are cores.

mod process;

use clift_system::cpu;
use clift_system::sync::{Condvar, Lock};
use process::{CompilerProcess, NoResponse};

use crate::installation;
use crate::protocol::{self, JobRequest, Response};

#[derive(Default)]
pub struct Pool {
    state: Lock<Processes>,
    returned: Condvar,
}

#[derive(Default)]
struct Processes {
    idle: Vec<CompilerProcess>,
    lent: usize,
}

/// The right to run one process. Dropping it returns that right, and the process if it still lives.
struct Loan<'a> {
    pool: &'a Pool,
    process: Option<CompilerProcess>,
}

impl Pool {
    pub fn unload(&self) {
        let idle = std::mem::take(&mut self.state.lock().idle);
        drop(idle);
    }

    /// As `unload`, but does nothing if the lock is held. A host may exit from a signal handler that interrupts its holder.
    pub fn try_unload(&self) {
        let idle = self.state.try_lock().map(|mut state| std::mem::take(&mut state.idle));
        drop(idle);
    }

    fn borrow(&self) -> Loan<'_> {
        // Two at least, so that one long build does not hold up all the others.
        let is_full = |state: &Processes| state.lent >= 2 && state.lent >= cpu::usable_cores();
        let mut state = self.state.lock();
        while is_full(&state) {
            state = self.returned.wait(state);
        }
        state.lent += 1;
        Loan { pool: self, process: state.idle.pop() }
    }

    /// An error says why there is no response.
    pub fn run(&self, request: &JobRequest) -> Result<Response, String> {
        let request = protocol::frame(request);
        let mut loan = self.borrow();
        let installation = installation::get();
        let program = installation.program.display();
        let cannot_start = |error| format!("cannot start the compiler process {program}: {error}");
        loop {
            let is_new = loan.process.is_none();
            let mut process = match loan.process.take() {
                Some(process) => process,
                None => CompilerProcess::start(installation).map_err(cannot_start)?,
            };
            match process.exchange(&request) {
                Ok(response) => {
                    loan.process = Some(process);
                    return Ok(response);
                }
                Err(NoResponse::Died(reason)) => return Err(reason),
                Err(NoResponse::Gone) if is_new => {
                    process.end().map_err(cannot_start)?;
                    return Err(format!(
                        "the compiler process died as it started; {program} may be damaged or from another release"
                    ));
                }
                // A process retires when it has been idle for long or has grown large.
                Err(NoResponse::Gone) => {}
            }
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.lent -= 1;
        state.idle.extend(self.process.take());
        self.pool.returned.notify_one();
    }
}
