//! The thread on which our context is current.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use clift_system::sync::Lock;
use clift_system::{library, threads, with_default_float_mode};
use opencl_sys::{CL_INVALID_GL_OBJECT, CL_OUT_OF_RESOURCES};

use crate::error::{Error, Result};
use crate::fence::PendingFence;
use crate::objects::Session;
use crate::window_system::{HostContext, OwnContext};

/// To block on a fence would hold up the transfers behind it, so fences are polled this often while any is pending.
const FENCE_POLL: Duration = Duration::from_micros(100);

/// OpenGL's own exit handlers take its state apart, and the program's may release OpenCL's objects after that.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

extern "C" fn note_exit(is_exiting: &AtomicBool) {
    is_exiting.store(true, Ordering::Relaxed);
}

/// The fences are dropped first, while the context is current.
pub struct State {
    pub fences: Vec<PendingFence>,
    pub session: Session,
}

type Job = Box<dyn FnOnce(&mut State) + Send>;

pub struct GlThread {
    /// The second disconnects when the thread has destroyed its context. Both are gone once the thread is stopped.
    channels: Lock<Option<(Sender<Job>, Receiver<()>)>>,
    /// A forked child has no such thread.
    process: u32,
}

impl GlThread {
    /// # Safety
    /// A display of GLX is open until the thread has been stopped.
    pub unsafe fn start(host: HostContext, cpus: &[usize]) -> Result<Self> {
        let (jobs, inbox) = mpsc::channel();
        let (alive, ended) = mpsc::channel();
        let (report, outcome) = mpsc::channel();
        let body = move || {
            let _alive: Sender<()> = alive;
            // SAFETY: the caller's promise is the same.
            match unsafe { OwnContext::new(host) } {
                Err(error) => _ = report.send(Err(error)),
                Ok(context) => {
                    let state = State { fences: Vec::new(), session: Session::new(context) };
                    // This handler comes after those of the context's libraries, and so runs before them.
                    library::at_exit(note_exit, &IS_EXITING);
                    _ = report.send(Ok(()));
                    serve(state, &inbox);
                }
            }
        };
        let failed = || Error::new(CL_OUT_OF_RESOURCES, "cannot start a thread for OpenGL");
        threads::spawn("clift-gl", cpus, || with_default_float_mode(body)).map_err(|_| failed())?;
        outcome.recv().map_err(|_| failed())??;
        Ok(Self { channels: Lock::new(Some((jobs, ended))), process: process::id() })
    }

    fn is_usable(&self) -> bool {
        self.process == process::id() && !IS_EXITING.load(Ordering::Relaxed)
    }

    /// Does not wait. A thread that is gone drops the job.
    pub fn post(&self, job: impl FnOnce(&mut State) + Send + 'static) {
        if self.is_usable()
            && let Some((jobs, _)) = &*self.channels.lock()
        {
            _ = jobs.send(Box::new(job));
        }
    }

    pub fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut State) -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, result) = mpsc::channel();
        self.post(move |state| _ = reply.send(job(state)));
        let gone = "OpenGL is out of reach, because its display was closed or the process has forked or is ending";
        result.recv().unwrap_or_else(|_| Err(Error::new(CL_INVALID_GL_OBJECT, gone)))
    }

    /// Waits until the context has been destroyed.
    pub fn stop(&self) {
        if !self.is_usable() {
            // To drop the channel would have the thread destroy its context.
            return std::mem::forget(self.channels.try_lock().and_then(|mut channels| channels.take()));
        }
        // The lock is held meanwhile, so that a second caller waits too.
        let mut channels = self.channels.lock();
        if let Some((jobs, ended)) = channels.take() {
            drop(jobs);
            _ = ended.recv();
        }
    }
}

fn serve(mut state: State, inbox: &Receiver<Job>) {
    loop {
        let job =
            if state.fences.is_empty() { inbox.recv().map_err(Into::into) } else { inbox.recv_timeout(FENCE_POLL) };
        match job {
            Ok(job) => job(&mut state),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        state.fences.retain(PendingFence::is_pending);
    }
}
