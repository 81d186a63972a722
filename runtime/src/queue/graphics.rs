//! Orders commands with those of OpenGL: events that stand for fences, and the wait that follows a release.

use std::any::Any;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clift_graphics::Fence;
use opencl_sys::cl_egl::*;
use opencl_sys::*;

use super::Event;
use crate::threads::callbacks;
use crate::{Context, Result};

/// An estimate of a time in which another thread sets a user event, and that a user does not take for a hang.
const LONGEST_WAIT_FOR_USER_EVENT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(1);

impl Event {
    pub fn of_gl_fence(context: Arc<Context>, sync: usize) -> Result<Arc<Self>> {
        let link = context.gl()?.clone();
        let event = Self::outside_queues(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
        link.when_signaled(Fence::Gl(sync), event.completion())?;
        Ok(event)
    }

    pub fn of_egl_fence(context: Arc<Context>, sync: usize, display: usize) -> Result<Arc<Self>> {
        context.gl()?;
        let link = context.egl(display).map_err(|error| crate::Error { code: CL_INVALID_EGL_OBJECT_KHR, ..error })?;
        let event = Self::outside_queues(context, CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR);
        link.when_signaled(Fence::Egl(sync), event.completion())?;
        Ok(event)
    }

    /// The end of an event may be the end of its context and of the link, so it does not happen on the link's thread.
    fn completion(self: &Arc<Self>) -> impl FnOnce() + Send + use<> {
        let event = self.clone();
        move || callbacks::post(move || _ = event.set_status(CL_COMPLETE))
    }

    /// Waits for a release, because the calling thread's next command of OpenGL must see its results.
    ///
    /// The release may follow a user event that this very thread is going to set, so that wait has a limit.
    pub fn wait_before_drawing(self: &Arc<Self>) {
        let is_held_back = || {
            let mut user_events = self.context().user_events.alive().into_iter();
            user_events.any(|event| (&*event as &dyn Any).downcast_ref().is_some_and(|user| self.awaits_host(user)))
        };
        let began = Instant::now();
        while is_held_back() {
            if began.elapsed() > LONGEST_WAIT_FOR_USER_EVENT {
                let sentence = "clEnqueueReleaseGLObjects: the release waits for a user event that is not set, so \
                                OpenGL's next commands are not ordered after it";
                return self.context().report(sentence);
            }
            thread::sleep(PAUSE);
        }
        self.wait();
    }
}
