//! The library's three exports. The loader comes through one of them first, so each installs the dispatch table.
//!
//! The table must not point at these: in a process with a loader, their names may bind to the loader's own.

use std::ffi::{c_char, c_void};

use opencl_sys::{CL_INVALID_PLATFORM, cl_int, cl_platform_id, cl_platform_info, cl_uint};

use super::table;

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
unsafe extern "C" fn platform_ids(room: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) -> cl_int {
    let Some(function) = table::install().clGetPlatformIDs else { return CL_INVALID_PLATFORM };
    // SAFETY: the slot takes the same arguments.
    unsafe { function(room, platforms, count) }
}

#[unsafe(export_name = "clGetPlatformInfo")]
unsafe extern "C" fn platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let Some(function) = table::install().clGetPlatformInfo else { return CL_INVALID_PLATFORM };
    // SAFETY: the slot takes the same arguments.
    unsafe { function(platform, name, room, value, size) }
}

#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "C" fn extension_function(name: *const c_char) -> *mut c_void {
    let Some(function) = table::install().clGetExtensionFunctionAddress else { return std::ptr::null_mut() };
    // SAFETY: the slot takes the same argument.
    unsafe { function(name) }
}

clift_system::call_at_very_end!(clift_runtime::tools::host_check::process_ends);
