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

/// The path by which the library that holds an address was loaded. It may be relative.
pub fn path_at(address: usize) -> Option<PathBuf> {
    // SAFETY: `dladdr` takes any address and fills `info` when it succeeds. The name lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(address as *const c_void, &mut info) != 0;
        is_found.then(|| as_path(CStr::from_ptr(info.dli_fname).to_bytes()).to_owned())
    }
}

/// As [`path_at`], for the library that holds this code.
pub fn own_path() -> Option<PathBuf> {
    path_at(own_path as *const () as usize)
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
