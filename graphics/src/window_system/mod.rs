//! Makes a context of our own beside the program's, through GLX or EGL.

mod egl;
mod glx;
mod xlib;

use std::ffi::{CString, c_char, c_void};

pub use egl::EglContext;
use glx::GlxContext;
pub use xlib::call_before_close;

use crate::bindings::gl::Gl;
use crate::error::Result;

/// The program's display and context, as addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostContext {
    Glx {
        display: usize,
        context: usize,
    },
    Egl {
        display: usize,
        context: usize,
    },
    /// No context, and so no share group. EGL's images and fences belong to their display.
    EglDisplay(usize),
}

impl HostContext {
    /// OpenGL's functions, if this very context is current on the calling thread.
    pub(crate) fn if_current(self) -> Option<&'static Gl> {
        let (Self::Glx { context, .. } | Self::Egl { context, .. }) = self else { return None };
        self.current_on_this_thread().filter(|&(current, _)| current == context).map(|(_, gl)| gl)
    }

    /// The calling thread's current context of this window system, and OpenGL's functions.
    pub(crate) fn current_on_this_thread(self) -> Option<(usize, &'static Gl)> {
        match self {
            Self::Glx { .. } => glx::current_on_this_thread(),
            Self::Egl { .. } | Self::EglDisplay(_) => egl::current_on_this_thread(),
        }
    }
}

/// A context that is current on the thread that made it, until it is dropped.
pub enum OwnContext {
    Glx(GlxContext),
    Egl(EglContext),
}

impl OwnContext {
    /// # Safety
    /// A display of GLX is open until the result has been dropped. The handles need not be valid otherwise.
    pub unsafe fn new(host: HostContext) -> Result<Self> {
        match host {
            // SAFETY: the caller's promise is the same.
            HostContext::Glx { display, context } => unsafe { GlxContext::new(display, context) }.map(Self::Glx),
            HostContext::Egl { display, context } => EglContext::sharing(display, context).map(Self::Egl),
            HostContext::EglDisplay(display) => EglContext::alone(display).map(Self::Egl),
        }
    }

    pub fn gl(&self) -> &'static Gl {
        match self {
            Self::Glx(context) => context.gl(),
            Self::Egl(context) => context.gl(),
        }
    }

    /// Whether the context is one of OpenGL ES.
    pub fn is_embedded(&self) -> bool {
        matches!(self, Self::Egl(context) if context.is_embedded)
    }
}

/// The type of `glXGetProcAddressARB` and `eglGetProcAddress`.
type GetProcAddress = unsafe extern "C" fn(*const c_char) -> *const c_void;

fn look_up(get_proc_address: GetProcAddress, name: &str) -> *const c_void {
    let name = CString::new(name).expect("a function's name has no zero byte");
    // SAFETY: the function takes any C string.
    unsafe { get_proc_address(name.as_ptr()) }
}
