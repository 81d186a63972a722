//! Contexts of GLX.
//!
//! The program's connection to the X server may not be safe for threads. So it is used only to make and to destroy a
//! context, while a thread of the program waits for that. The context has no window, so OpenGL's calls do not use it.

use std::ffi::c_int;
use std::ptr::null;
use std::sync::LazyLock;

use opencl_sys::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;

use super::xlib::{Xlib, xlib};
use super::{GetProcAddress, look_up};
use crate::bindings::LoadedLibrary;
use crate::bindings::gl::Gl;
use crate::bindings::glx::types::{Display, GLXContext};
use crate::bindings::glx::{self, Glx};
use crate::error::{Result, require};

struct Functions {
    xlib: &'static Xlib,
    glx: Glx,
    gl: Gl,
}

fn functions() -> Result<&'static Functions> {
    static FUNCTIONS: LazyLock<Result<Functions>> = LazyLock::new(|| {
        let library = LoadedLibrary::open("libGL.so.1").or_else(|_| LoadedLibrary::open("libGLX.so.0"))?;
        // SAFETY: this is the function's type.
        let get_proc_address: GetProcAddress = unsafe { library.function("glXGetProcAddressARB") }?;
        let find = |name| look_up(get_proc_address, name);
        Ok(Functions { xlib: xlib()?, glx: Glx::load_with(find), gl: Gl::load_with(find) })
    });
    FUNCTIONS.as_ref().map_err(Clone::clone)
}

pub fn current_on_this_thread() -> Option<(usize, &'static Gl)> {
    let Functions { glx, gl, .. } = functions().ok()?;
    // SAFETY: the call has no requirements.
    let context = unsafe { glx.GetCurrentContext() };
    (!context.is_null()).then_some((context.addr(), gl))
}

pub struct GlxContext {
    functions: &'static Functions,
    display: *mut Display,
    context: GLXContext,
}

impl GlxContext {
    /// # Safety
    /// The display is open until the result has been dropped.
    pub unsafe fn new(display: usize, shared: usize) -> Result<Self> {
        let functions = functions()?;
        let mut own = Self { functions, display: display as *mut Display, context: null() };
        // SAFETY: the display is open.
        unsafe { functions.xlib.ignoring_errors(display, || own.share_with(shared as GLXContext)) }?;
        Ok(own)
    }

    fn share_with(&mut self, shared: GLXContext) -> Result<()> {
        let Functions { xlib, glx, .. } = self.functions;
        let invalid = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
        let mut screen = -1;
        // SAFETY: the display is open, GLX looks the context up, and each list ends in a zero.
        unsafe {
            glx.QueryContext(self.display, shared, glx::SCREEN as c_int, &mut screen);
            require!(screen >= 0, invalid, "CL_GL_CONTEXT_KHR is no context of the display in CL_GLX_DISPLAY_KHR");

            let mut count = 0;
            let configs = glx.ChooseFBConfig(self.display, screen, [0].as_ptr(), &mut count);
            require!(count > 0, invalid, "the screen of the OpenGL context has no framebuffer configuration");
            let config = *configs;
            (xlib.free)(configs.cast());

            // Contexts that share must agree on what happens at a reset, and GLX does not tell what the program chose.
            let version = [glx::CONTEXT_MAJOR_VERSION_ARB, 3, glx::CONTEXT_MINOR_VERSION_ARB, 3];
            let robust = [glx::CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB, glx::LOSE_CONTEXT_ON_RESET_ARB, 0];
            for rest in [&[0][..], &robust] {
                if self.context.is_null() {
                    let attributes = [&version, rest].concat();
                    self.context =
                        glx.CreateContextAttribsARB(self.display, config, shared, 1, attributes.as_ptr().cast());
                }
            }
            let is_current = !self.context.is_null() && glx.MakeContextCurrent(self.display, 0, 0, self.context) != 0;
            require!(is_current, invalid, "GLX cannot make a context of OpenGL 3.3 that shares with the program's");
        }
        Ok(())
    }

    pub fn gl(&self) -> &'static Gl {
        &self.functions.gl
    }
}

impl Drop for GlxContext {
    fn drop(&mut self) {
        let Functions { xlib, glx, .. } = self.functions;
        if !self.context.is_null() {
            // SAFETY: the display is still open, and the context is ours.
            unsafe {
                xlib.ignoring_errors(self.display.addr(), || {
                    glx.MakeContextCurrent(self.display, 0, 0, null());
                    glx.DestroyContext(self.display, self.context);
                });
            }
        }
    }
}
