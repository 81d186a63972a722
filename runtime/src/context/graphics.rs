//! A context's links to the program's OpenGL and EGL.

use std::sync::Arc;

use clift_graphics::{HostContext, Link};
use clift_system::sync::Lock;
use opencl_sys::CL_INVALID_CONTEXT;

use super::Context;
use crate::threads::process_cpus;
use crate::{Result, error};

/// # Safety
/// A display of GLX is open.
#[allow(unsafe_code)]
pub unsafe fn open_link(host: HostContext) -> Result<Arc<Link>> {
    // SAFETY: the caller's promise is the same.
    Ok(unsafe { Link::open(host, process_cpus()) }?)
}

/// One link for each display of EGL whose images or fences a context has used.
#[derive(Default)]
pub(super) struct EglLinks(Lock<Vec<Arc<Link>>>);

impl Context {
    /// The link to the share group that the context was made from.
    pub fn gl(&self) -> Result<&Arc<Link>> {
        let link = self.options.gl.as_ref();
        link.ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was not made from a context of OpenGL"))
    }

    #[allow(unsafe_code)]
    pub fn egl(&self, display: usize) -> Result<Arc<Link>> {
        let host = HostContext::EglDisplay(display);
        let mut links = self.egl_links.0.lock();
        if let Some(link) = links.iter().find(|link| link.host() == host) {
            return Ok(link.clone());
        }
        // SAFETY: the display is not one of GLX.
        let link = unsafe { open_link(host) }?;
        links.push(link.clone());
        Ok(link)
    }
}
