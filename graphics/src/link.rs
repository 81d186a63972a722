//! What the runtime holds: a link to a share group or a display, and the objects that are shared through it.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;

use clift_system::sync::Lock;
use opencl_sys::{CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR};

use crate::bindings::gl;
use crate::error::{Error, Result};
use crate::fence::{Fence, PendingFence};
use crate::objects::{Description, Session, Source};
use crate::thread::GlThread;
use crate::window_system::{HostContext, call_before_close};

/// The threads that use each display of GLX. They must end before it closes, whatever the program has released by then.
static BY_DISPLAY: Lock<BTreeMap<usize, Vec<Arc<GlThread>>>> = Lock::new(BTreeMap::new());

extern "C" fn display_closes(display: *mut c_void, _: *mut c_int) -> c_int {
    let threads = BY_DISPLAY.lock().remove(&display.addr());
    threads.iter().flatten().for_each(|thread| thread.stop());
    0
}

/// Notes a new thread of a display, and stops those whose links are gone.
///
/// # Safety
/// The display is open.
unsafe fn note_user_of_display(display: usize, thread: &Arc<GlThread>) -> Result<()> {
    let mut by_display = BY_DISPLAY.lock();
    if !by_display.contains_key(&display) {
        // SAFETY: the caller's promise is the same.
        unsafe { call_before_close(display, display_closes) }?;
    }
    let threads = by_display.entry(display).or_default();
    threads.extract_if(.., |thread| Arc::strong_count(thread) == 1).for_each(|thread| thread.stop());
    threads.push(thread.clone());
    Ok(())
}

pub struct Link {
    host: HostContext,
    thread: Arc<GlThread>,
}

impl Link {
    /// The link's thread runs on the given CPUs.
    ///
    /// # Safety
    /// A display of GLX is open now. The other handles are checked.
    pub unsafe fn open(host: HostContext, cpus: &[usize]) -> Result<Arc<Self>> {
        // SAFETY: the display is open, and its closing stops the thread.
        unsafe {
            let link = Self { host, thread: Arc::new(GlThread::start(host, cpus)?) };
            if let HostContext::Glx { display, .. } = host {
                note_user_of_display(display, &link.thread)?;
            }
            Ok(Arc::new(link))
        }
    }

    pub fn host(&self) -> HostContext {
        self.host
    }

    /// Whether the calling thread has a current context.
    pub fn is_caller_drawing(&self) -> bool {
        self.host.current_on_this_thread().is_some()
    }

    /// Waits for the commands of the calling thread's current context, if it has one.
    pub fn finish_callers_commands(&self) {
        if let Some((_, gl)) = self.host.current_on_this_thread() {
            // SAFETY: a context is current.
            unsafe { gl.Finish() };
        }
    }

    pub fn share(self: &Arc<Self>, source: Source) -> Result<SharedObject> {
        self.finish_callers_commands();
        let description = self.thread.call(move |state| describe_readable(&state.session, source))?;
        Ok(SharedObject { link: self.clone(), description, is_our_texture: false })
    }

    pub fn share_egl_image(self: &Arc<Self>, image: usize) -> Result<SharedObject> {
        let description = self.thread.call(move |state| {
            let name = state.session.texture_of_egl_image(image)?;
            let source = Source::Texture { name, target: gl::TEXTURE_2D, level: 0 };
            describe_readable(&state.session, source).inspect_err(|_| state.session.delete_texture(name))
        });
        let description = description.map_err(|error| match error.code {
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => Error { code: CL_IMAGE_FORMAT_NOT_SUPPORTED, ..error },
            _ => error,
        })?;
        Ok(SharedObject { link: self.clone(), description, is_our_texture: true })
    }

    /// Calls back once a fence is signaled. The callback runs on the link's thread, and must not use or drop the link.
    pub fn when_signaled(&self, fence: Fence, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        // Our context is about to wait for the fence, which may be the caller's and not yet flushed.
        if let Some((_, gl)) = self.host.current_on_this_thread() {
            // SAFETY: a context is current.
            unsafe { gl.Flush() };
        }
        self.thread.call(move |state| {
            state.fences.push(PendingFence::after(&state.session, fence, Box::new(callback))?);
            Ok(())
        })
    }
}

fn describe_readable(session: &Session, source: Source) -> Result<Description> {
    let description = session.describe(source)?;
    session.check_readable(&description)?;
    Ok(description)
}

impl Drop for Link {
    fn drop(&mut self) {
        // While one of the driver's threads is here, the program may be using its connection to the X server. Such a
        // context is left until the display closes or gets another link.
        if !(matches!(self.host, HostContext::Glx { .. }) && clift_system::threads::is_own_thread()) {
            self.thread.stop();
        }
    }
}

/// An object of OpenGL, or an image of EGL.
pub struct SharedObject {
    link: Arc<Link>,
    description: Description,
    /// An image of EGL is reached through a texture of our own.
    is_our_texture: bool,
}

impl SharedObject {
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Fails if the program has deleted the object. A read or a write also finds any other change.
    pub fn check_exists(&self) -> Result<()> {
        let description = self.description;
        // To ask the program's own context changes nothing there, and saves waking our thread in every frame.
        // SAFETY: a context is current, and each call takes only a number.
        let is_seen = self.link.host.if_current().is_some_and(|gl| unsafe {
            match description.source {
                Source::Buffer(name) => gl.IsBuffer(name) != 0,
                Source::Texture { name, .. } => gl.IsTexture(name) != 0,
                Source::Renderbuffer(name) => gl.IsRenderbuffer(name) != 0,
            }
        });
        if is_seen {
            return Ok(());
        }
        self.link.thread.call(move |state| state.session.check_unchanged(&description))
    }

    /// # Safety
    /// `copy` is the address of room for the description's size.
    pub unsafe fn read(&self, copy: usize) -> Result<()> {
        let description = self.description;
        // SAFETY: the caller vouches for the room, and waits here until the job has ended.
        self.link.thread.call(move |state| unsafe { state.session.read(&description, copy as *mut u8) })
    }

    /// Writes at least the bytes that have changed.
    ///
    /// # Safety
    /// `copy` is the address of as many bytes as the description's size.
    pub unsafe fn write(&self, copy: usize, changed: Range<usize>) -> Result<()> {
        let description = self.description;
        assert!(changed.end <= description.size());
        // SAFETY: the caller vouches for the bytes, and waits here until the job has ended.
        self.link.thread.call(move |state| unsafe { state.session.write(&description, copy as *const u8, changed) })
    }
}

impl Drop for SharedObject {
    fn drop(&mut self) {
        if self.is_our_texture {
            let name = self.description.source.name();
            self.link.thread.post(move |state| state.session.delete_texture(name));
        }
    }
}
