//! Follows the program's fences.
//!
//! The program may delete a fence at once, after which nobody can ask about it. So our context is made to wait for it,
//! and then sets a fence of its own.

use opencl_sys::CL_INVALID_GL_OBJECT;

use crate::bindings::gl;
use crate::bindings::gl::types::GLsync;
use crate::error::{Result, require};
use crate::objects::Session;

/// The handle of a fence.
#[derive(Clone, Copy)]
pub enum Fence {
    Gl(usize),
    Egl(usize),
}

/// A fence of our own. It calls back when it is dropped, so that nothing waits for one that will never be polled again.
pub struct PendingFence {
    gl: &'static gl::Gl,
    sync: GLsync,
    callback: Option<Box<dyn FnOnce()>>,
}

impl PendingFence {
    pub fn after(session: &Session, fence: Fence, callback: Box<dyn FnOnce()>) -> Result<Self> {
        let gl = session.gl;
        // SAFETY: OpenGL looks a sync object up before it uses it.
        let sync = unsafe {
            match fence {
                Fence::Egl(sync) => session.egl()?.follow_fence(sync)?,
                Fence::Gl(sync) => {
                    let exists = gl.IsSync(sync as GLsync) != 0;
                    require!(exists, CL_INVALID_GL_OBJECT, "sync is no sync object of the context's share group");
                    gl.WaitSync(sync as GLsync, 0, gl::TIMEOUT_IGNORED);
                }
            }
            gl.FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0)
        };
        Ok(Self { gl, sync, callback: Some(callback) })
    }

    pub fn is_pending(&self) -> bool {
        // SAFETY: the fence is ours.
        unsafe { self.gl.ClientWaitSync(self.sync, gl::SYNC_FLUSH_COMMANDS_BIT, 0) == gl::TIMEOUT_EXPIRED }
    }
}

impl Drop for PendingFence {
    fn drop(&mut self) {
        // SAFETY: the fence is ours.
        unsafe { self.gl.DeleteSync(self.sync) };
        self.callback.take().into_iter().for_each(|callback| callback());
    }
}
