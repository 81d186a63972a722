//! Our context with its state, and the guards that unbind and delete objects.

use std::cell::RefCell;
use std::collections::HashMap;

use opencl_sys::CL_OUT_OF_RESOURCES;
use opencl_sys::cl_egl::CL_INVALID_EGL_OBJECT_KHR;

use crate::bindings::gl::types::{GLenum, GLint, GLuint};
use crate::bindings::gl::{self, Gl};
use crate::error::{Error, Result, require};
use crate::window_system::{EglContext, OwnContext};

/// It cannot leave the thread on which its context is current. So a call of OpenGL through it is sound if its pointers are.
pub struct Session {
    pub gl: &'static Gl,
    /// The programs that read multisample textures, by their fragment shader's source.
    pub(super) programs: RefCell<HashMap<String, GLuint>>,
    pub(super) context: OwnContext,
}

/// Runs a function when it is dropped.
pub(super) struct Undo<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// The number that a query or a `glGen` function writes, or zero if it fails.
pub(super) fn number<T: Default>(call: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    call(&mut value);
    value
}

impl Session {
    pub fn new(context: OwnContext) -> Self {
        let gl = context.gl();
        // SAFETY: the context is current, and `glGenVertexArrays` writes one name.
        unsafe {
            gl.PixelStorei(gl::PACK_ALIGNMENT, 1);
            gl.PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            gl.Disable(gl::DITHER);
            gl.BindVertexArray(number(|name| gl.GenVertexArrays(1, name)));
            if !context.is_embedded() {
                gl.ClampColor(gl::CLAMP_READ_COLOR, gl::FALSE.into());
            }
        }
        Self { gl, programs: RefCell::default(), context }
    }

    pub fn egl(&self) -> Result<&EglContext> {
        match &self.context {
            OwnContext::Egl(context) => Ok(context),
            OwnContext::Glx(_) => Err(Error::new(CL_INVALID_EGL_OBJECT_KHR, "the display is not one of EGL")),
        }
    }

    /// The first error since the last call of this function. Any others are cleared.
    pub(super) fn take_error(&self) -> Option<GLenum> {
        /// OpenGL has fewer kinds of error than this. A lost context reports its error for ever.
        const MOST_ERRORS: usize = 16;
        // SAFETY: the call has no arguments.
        let errors = (0..MOST_ERRORS).map(|_| unsafe { self.gl.GetError() });
        errors.take_while(|&error| error != gl::NO_ERROR).reduce(|first, _| first)
    }

    /// Fails if OpenGL has. `action` completes "OpenGL cannot".
    pub(super) fn check(&self, action: &str) -> Result<()> {
        let error = self.take_error().unwrap_or(gl::NO_ERROR);
        require!(error == gl::NO_ERROR, CL_OUT_OF_RESOURCES, "OpenGL cannot {action}: its error is {error:#x}");
        Ok(())
    }

    /// Binds an object until the result is dropped.
    pub(super) fn bind(&self, bind: unsafe fn(&Gl, GLenum, GLuint), target: GLenum, name: GLuint) -> impl Drop + use<> {
        let gl = self.gl;
        // SAFETY: each `glBind` function takes only numbers.
        let bind = move |name| unsafe { bind(gl, target, name) };
        bind(name);
        Undo(move || bind(0))
    }

    /// A new 2D texture with no pixels. It is bound.
    pub(super) fn new_texture(&self) -> GLuint {
        let gl = self.gl;
        // SAFETY: `glGenTextures` writes one name.
        unsafe {
            let name = number(|name| gl.GenTextures(1, name));
            gl.BindTexture(gl::TEXTURE_2D, name);
            gl.TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_MIN_FILTER, gl::NEAREST as GLint);
            name
        }
    }

    pub fn delete_texture(&self, name: GLuint) {
        // SAFETY: the call reads one name.
        unsafe { self.gl.DeleteTextures(1, &name) };
    }

    /// A texture of our own that has the pixels of an EGL image.
    pub fn texture_of_egl_image(&self, image: usize) -> Result<GLuint> {
        let context = self.egl()?;
        let name = self.new_texture();
        let attached = context.attach_image(image).and_then(|()| {
            require!(self.take_error().is_none(), CL_INVALID_EGL_OBJECT_KHR, "image is no 2D image of this display");
            Ok(name)
        });
        attached.inspect_err(|_| self.delete_texture(name))
    }
}

/// The share group outlives our context, and would keep the programs.
impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the programs are ours, and the context is still current.
        self.programs.get_mut().values().for_each(|&program| unsafe { self.gl.DeleteProgram(program) });
    }
}
