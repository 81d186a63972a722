//! What GLX needs of Xlib: to survive an error, and to hear that a display closes.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use clift_system::sync::Lock;

use crate::bindings::LoadedLibrary;
use crate::error::Result;

type Display = *mut c_void;
type ErrorHandler = Option<unsafe extern "C" fn(Display, *mut c_void) -> c_int>;

/// It gets the display, and codes that start with the number of the extension.
pub type CloseHandler = extern "C" fn(Display, *mut c_int) -> c_int;

pub struct Xlib {
    pub free: unsafe extern "C" fn(*mut c_void) -> c_int,
    sync: unsafe extern "C" fn(Display, c_int) -> c_int,
    set_error_handler: unsafe extern "C" fn(ErrorHandler) -> ErrorHandler,
    add_extension: unsafe extern "C" fn(Display) -> *const c_int,
    set_close_handler: unsafe extern "C" fn(Display, c_int, CloseHandler) -> *const c_void,
}

pub fn xlib() -> Result<&'static Xlib> {
    static XLIB: LazyLock<Result<Xlib>> = LazyLock::new(|| {
        let library = LoadedLibrary::open("libX11.so.6")?;
        // SAFETY: each field has the type that Xlib's headers give its function.
        unsafe {
            Ok(Xlib {
                free: library.function("XFree")?,
                sync: library.function("XSync")?,
                set_error_handler: library.function("XSetErrorHandler")?,
                add_extension: library.function("XAddExtension")?,
                set_close_handler: library.function("XESetCloseDisplay")?,
            })
        }
    });
    XLIB.as_ref().map_err(Clone::clone)
}

/// The display whose errors are being ignored.
static IGNORED_DISPLAY: AtomicUsize = AtomicUsize::new(0);
static HOSTS_HANDLER: Lock<ErrorHandler> = Lock::new(None);

unsafe extern "C" fn handle_error(display: Display, event: *mut c_void) -> c_int {
    let handler = *HOSTS_HANDLER.lock();
    match handler {
        // SAFETY: the host's handler gets what Xlib would have given it.
        Some(handler) if display.addr() != IGNORED_DISPLAY.load(Ordering::Relaxed) => unsafe {
            handler(display, event)
        },
        _ => 0,
    }
}

impl Xlib {
    /// Runs `body`, whose errors on this display would otherwise go to the host's handler, or end the process.
    ///
    /// # Safety
    /// The display is open.
    pub unsafe fn ignoring_errors<T>(&self, display: usize, body: impl FnOnce() -> T) -> T {
        // The process has only one handler.
        static TURN: Lock<()> = Lock::new(());
        let _turn = TURN.lock();
        IGNORED_DISPLAY.store(display, Ordering::Relaxed);
        // SAFETY: the display is open, and both handlers stay loaded.
        unsafe {
            // The errors of the host's earlier requests are still the host's.
            (self.sync)(display as Display, 0);
            let hosts = (self.set_error_handler)(Some(handle_error));
            *HOSTS_HANDLER.lock() = hosts;
            let result = body();
            (self.sync)(display as Display, 0);
            (self.set_error_handler)(hosts);
            result
        }
    }
}

/// Has `XCloseDisplay` call a handler, before it calls those that were added earlier, such as GLX's own.
///
/// # Safety
/// The display is open.
pub unsafe fn call_before_close(display: usize, handler: CloseHandler) -> Result<()> {
    let xlib = xlib()?;
    // SAFETY: the display is open, the codes live as long as it does, and the handler stays loaded.
    unsafe {
        if let Some(&extension) = (xlib.add_extension)(display as Display).as_ref() {
            (xlib.set_close_handler)(display as Display, extension, handler);
        }
    }
    Ok(())
}
