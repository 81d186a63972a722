//! The properties that name a context of OpenGL.

use clift_graphics::{HostContext, Link};
use clift_runtime::context::open_link;

use crate::prelude::*;

/// Each handle is zero unless the host has given it.
#[derive(Default)]
pub struct GlProperties {
    context: usize,
    glx_display: usize,
    egl_display: usize,
    /// Whether a display or a share group of Windows or macOS is given.
    has_other_system: bool,
}

impl GlProperties {
    /// Takes one of the properties from `CL_GL_CONTEXT_KHR` to `CL_CGL_SHAREGROUP_KHR`.
    pub fn set(&mut self, name: cl_context_properties, value: cl_context_properties) {
        match name {
            CL_GL_CONTEXT_KHR => self.context = value as usize,
            CL_GLX_DISPLAY_KHR => self.glx_display = value as usize,
            CL_EGL_DISPLAY_KHR => self.egl_display = value as usize,
            _ => self.has_other_system |= value != 0,
        }
    }

    /// Links to the context, if one is named.
    #[expect(unsafe_code)]
    pub fn open(&self) -> Result<Option<Arc<Link>>> {
        ensure!(!self.has_other_system, CL_INVALID_OPERATION, "only contexts of GLX and EGL can be shared with");
        let host = match (self.context, self.glx_display, self.egl_display) {
            (_, 1.., 1..) => bail!(CL_INVALID_OPERATION, "properties has displays of both GLX and EGL"),
            (0, ..) => return Ok(None),
            (_, 0, 0) => bail!(
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "properties has CL_GL_CONTEXT_KHR, but neither CL_GLX_DISPLAY_KHR nor CL_EGL_DISPLAY_KHR"
            ),
            (context, display, 0) => HostContext::Glx { display, context },
            (context, _, display) => HostContext::Egl { display, context },
        };
        // SAFETY: the specification has the host pass the display that its context was made on.
        unsafe { open_link(host) }.map(Some)
    }
}
