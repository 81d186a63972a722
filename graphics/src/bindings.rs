//! The functions and constants of OpenGL, GLX and EGL, and the loading of their libraries.

use libloading::Library;
use opencl_sys::CL_INVALID_OPERATION;

use crate::error::{Error, Result};

/// Includes a file that the build script has generated, with the types that the file expects to find.
macro_rules! generated {
    ($module:ident::$Table:ident $(, $alias:ident = $type:ty)*) => {
        #[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
        pub mod $module {
            $(pub type $alias = $type;)*
            include!(concat!(env!("OUT_DIR"), "/", stringify!($module), ".rs"));
            // SAFETY: the table holds only the addresses of functions, which are the same for every context and thread.
            unsafe impl Sync for $Table {}
        }
    };
}

generated!(gl::Gl);
generated!(glx::Glx);
generated!(
    egl::Egl,
    EGLint = i32,
    khronos_ssize_t = isize,
    khronos_uint64_t = u64,
    khronos_utime_nanoseconds_t = u64,
    EGLNativeDisplayType = usize,
    EGLNativePixmapType = usize,
    EGLNativeWindowType = usize,
    NativeDisplayType = usize,
    NativePixmapType = usize,
    NativeWindowType = usize
);

/// A library that is never unloaded. If the program has loaded one of this name, it is that one.
pub struct LoadedLibrary(&'static Library);

impl LoadedLibrary {
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: these are the system's graphics libraries, which are made to be loaded at any time.
        let library = unsafe { Library::new(name) };
        let missing = |_| Error::new(CL_INVALID_OPERATION, format!("sharing needs {name}, which cannot be loaded"));
        Ok(Self(Box::leak(Box::new(library.map_err(missing)?))))
    }

    /// # Safety
    /// `F` is the type of a pointer to the function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        let symbol = unsafe { self.0.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| Error::new(CL_INVALID_OPERATION, format!("{name} is missing")))
    }
}
