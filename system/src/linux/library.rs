//! Shared libraries in this process, and the start and end of their lives.

use std::ffi::{CStr, c_int, c_void};
use std::path::PathBuf;
use std::{mem, ptr};

use super::files::as_path;

/// Has the dynamic linker call a function, which takes nothing, as it loads the library that holds this item.
#[macro_export]
macro_rules! call_on_load {
    ($function:path) => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static ON_LOAD: extern "C" fn() = {
            extern "C" fn on_load() {
                $function();
            }
            on_load
        };
    };
}

/// Calls a function, which takes nothing, as the last thing that `exit` does. By then the host's own exit handlers and the
/// destructors of all libraries have run. The library that holds this item must never be unloaded.
#[macro_export]
macro_rules! call_at_very_end {
    ($function:path) => {
        #[used]
        #[unsafe(link_section = ".fini_array")]
        static AT_VERY_END: extern "C" fn() = {
            extern "C" fn at_very_end(_: &()) {
                $function();
            }
            // Libraries are finalized by an exit handler, and a handler that is added meanwhile runs after that one.
            extern "C" fn on_finalization() {
                $crate::library::at_exit(at_very_end, &());
            }
            on_finalization
        };
    };
}

/// The path by which the library that holds an address was loaded. It may be relative.
pub fn path_at(address: usize) -> Option<PathBuf> {
    locate(address).map(|(path, _)| path)
}

/// As [`path_at`], with the address's offset from the library's start.
pub fn locate(address: usize) -> Option<(PathBuf, usize)> {
    // SAFETY: `dladdr` takes any address and fills `info` when it succeeds. The name lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(address as *const c_void, &mut info) != 0;
        is_found
            .then(|| (as_path(CStr::from_ptr(info.dli_fname).to_bytes()).to_owned(), address - info.dli_fbase as usize))
    }
}

/// As [`path_at`], for the library that holds this code.
pub fn own_path() -> Option<PathBuf> {
    path_at(own_path as *const () as usize)
}

/// Calls `handler` with the status when the host calls `exit`. If it gives another status, the process ends with that
/// one, after its remaining exit handlers have run as usual. The code that calls this must never be unloaded.
pub fn amend_exit_status(handler: fn(c_int) -> c_int) {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn amend(status: c_int, handler: *mut c_void) {
        // SAFETY: the argument is the function that was registered below.
        let handler = unsafe { mem::transmute::<*mut c_void, fn(c_int) -> c_int>(handler) };
        let amended = std::panic::catch_unwind(|| handler(status)).unwrap_or(status);
        if amended != status {
            // SAFETY: glibc lets an exit handler call `exit`, and goes on with the next handler.
            unsafe { libc::exit(amended) }
        }
    }
    // SAFETY: `amend` expects this argument, and the code of both stays loaded.
    unsafe { on_exit(amend, handler as *mut c_void) };
}

/// Calls `handler` when the host calls `exit`, in this process and in those that it forks. The code that calls this must
/// never be unloaded.
pub fn at_exit<T: Sync>(handler: extern "C" fn(&T), argument: &'static T) {
    unsafe extern "C" {
        fn __cxa_atexit(handler: *const c_void, argument: *const c_void, library: *const c_void) -> c_int;
    }
    // SAFETY: the handler takes one pointer, which stays valid, and its code stays loaded.
    unsafe { __cxa_atexit(handler as *const _, ptr::from_ref(argument).cast(), ptr::null()) };
}
