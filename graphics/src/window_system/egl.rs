//! Contexts of EGL. EGL checks every handle that it is given, and may be called from any thread.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::null;
use std::sync::LazyLock;

use opencl_sys::cl_egl::CL_INVALID_EGL_OBJECT_KHR;
use opencl_sys::{CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, CL_INVALID_VALUE};

use super::look_up;
use crate::bindings::LoadedLibrary;
use crate::bindings::egl::types::{EGLContext, EGLDisplay, EGLSync, EGLenum};
use crate::bindings::egl::{self, EGLint, Egl};
use crate::bindings::gl::{self, Gl};
use crate::error::{Error, Result, require};

struct Functions {
    egl: Egl,
    gl: Gl,
    /// `glEGLImageTargetTexture2DOES` and `eglLabelObjectKHR`, which belong to extensions.
    attach_image: Option<unsafe extern "C" fn(u32, usize)>,
    label_object: Option<unsafe extern "C" fn(EGLDisplay, EGLenum, usize, *const c_void) -> EGLenum>,
}

const EGL_OBJECT_IMAGE_KHR: EGLenum = 0x33B4;

fn functions() -> Result<&'static Functions> {
    static FUNCTIONS: LazyLock<Result<Functions>> = LazyLock::new(|| {
        // SAFETY: this is the function's type.
        let get_proc_address = unsafe { LoadedLibrary::open("libEGL.so.1")?.function("eglGetProcAddress") }?;
        let find = |name| look_up(get_proc_address, name);
        // SAFETY: each address is null, or that of a function of the field's type.
        #[expect(clippy::missing_transmute_annotations)]
        let (attach_image, label_object) =
            unsafe { (transmute(find("glEGLImageTargetTexture2DOES")), transmute(find("eglLabelObjectKHR"))) };
        Ok(Functions { egl: Egl::load_with(find), gl: Gl::load_with(find), attach_image, label_object })
    });
    FUNCTIONS.as_ref().map_err(Clone::clone)
}

pub fn current_on_this_thread() -> Option<(usize, &'static Gl)> {
    let Functions { egl, gl, .. } = functions().ok()?;
    // SAFETY: the call has no requirements.
    let context = unsafe { egl.GetCurrentContext() };
    (!context.is_null()).then_some((context.addr(), gl))
}

pub struct EglContext {
    functions: &'static Functions,
    display: EGLDisplay,
    context: EGLContext,
    pub is_embedded: bool,
}

impl EglContext {
    /// A context in the share group of another, and of the same API.
    pub fn sharing(display: usize, shared: usize) -> Result<Self> {
        let (functions, invalid) = (functions()?, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        let (display, shared) = (display as EGLDisplay, shared as EGLContext);
        let mut api = 0;
        // SAFETY: the call writes one number.
        unsafe { functions.egl.QueryContext(display, shared, egl::CONTEXT_CLIENT_TYPE as EGLint, &mut api) };
        require!(api != 0, invalid, "CL_GL_CONTEXT_KHR is no context of the display in CL_EGL_DISPLAY_KHR");
        let refusal = "EGL cannot make a context of OpenGL 3.3 or OpenGL ES 3.1 that shares with the program's";
        Self::new(functions, display, shared, api as EGLenum).ok_or_else(|| Error::new(invalid, refusal))
    }

    /// A context that shares with no other.
    pub fn alone(display: usize) -> Result<Self> {
        let functions = functions()?;
        let of_api = |api| Self::new(functions, display as EGLDisplay, null(), api);
        let refusal = "display is no initialized display of EGL that has OpenGL 3.3 or OpenGL ES 3.1";
        let context = of_api(egl::OPENGL_API).or_else(|| of_api(egl::OPENGL_ES_API));
        context.ok_or_else(|| Error::new(CL_INVALID_VALUE, refusal))
    }

    fn new(functions: &'static Functions, display: EGLDisplay, shared: EGLContext, api: EGLenum) -> Option<Self> {
        let (egl, is_embedded) = (&functions.egl, api == egl::OPENGL_ES_API);
        let version = [egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, if is_embedded { 1 } else { 3 }];
        // Contexts that share must agree on what happens at a reset, and EGL does not tell what the program chose.
        let robust = [egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, egl::LOSE_CONTEXT_ON_RESET, egl::NONE];
        // SAFETY: each list has its end. The context needs neither a configuration nor a surface.
        unsafe {
            (egl.BindAPI(api) != 0).then_some(())?;
            let create = |rest: &[EGLenum]| {
                egl.CreateContext(display, null(), shared, [&version, rest].concat().as_ptr().cast())
            };
            let context = [&[egl::NONE][..], &robust].into_iter().map(create).find(|context| !context.is_null())?;
            let own = Self { functions, display, context, is_embedded };
            (egl.MakeCurrent(display, null(), null(), context) != 0).then_some(own)
        }
    }

    pub fn gl(&self) -> &'static Gl {
        &self.functions.gl
    }

    /// Gives an image's pixels to the 2D texture that is bound. A wrong image may only leave an error of OpenGL.
    pub fn attach_image(&self, image: usize) -> Result<()> {
        require!(self.may_have_image(image), CL_INVALID_EGL_OBJECT_KHR, "image is no image of this display");
        let missing = || Error::new(CL_INVALID_EGL_OBJECT_KHR, "the display's OpenGL lacks GL_OES_EGL_image");
        let attach_image = self.functions.attach_image.ok_or_else(missing)?;
        // SAFETY: the image is one of the display, or the function finds out that it is not.
        unsafe { attach_image(gl::TEXTURE_2D, image) };
        Ok(())
    }

    /// Mesa's software driver crashes on a wrong image, and EGL has no query for one. But to clear an image's label for
    /// debugging looks it up, and does no other harm.
    fn may_have_image(&self, image: usize) -> bool {
        // SAFETY: the call follows neither pointer.
        let outcome = self
            .functions
            .label_object
            .map(|label| unsafe { label(self.display, EGL_OBJECT_IMAGE_KHR, image, null()) });
        outcome != Some(egl::BAD_PARAMETER)
    }

    /// Makes this context's later commands wait for a fence.
    pub fn follow_fence(&self, sync: usize) -> Result<()> {
        let (egl, sync) = (&self.functions.egl, sync as EGLSync);
        let mut kind = 0;
        // SAFETY: the first call writes one number, and the second none.
        let follows = unsafe {
            egl.GetSyncAttrib(self.display, sync, egl::SYNC_TYPE as EGLint, &mut kind);
            kind == egl::SYNC_FENCE as isize && egl.WaitSync(self.display, sync, 0) != 0
        };
        require!(follows, CL_INVALID_EGL_OBJECT_KHR, "sync is no fence of this display");
        Ok(())
    }
}

impl Drop for EglContext {
    fn drop(&mut self) {
        let egl = &self.functions.egl;
        // SAFETY: the context is ours. Even after `eglTerminate`, no other has its handle while it is current.
        unsafe {
            egl.DestroyContext(self.display, self.context);
            egl.ReleaseThread();
        }
    }
}
