//! The two-step protocol of the `clGet*Info` calls.

use std::ffi::c_void;
use std::ptr::null_mut;

use bytemuck::Pod;
use opencl_sys::{CL_SUCCESS, cl_int};

/// Asks for a value's size, then for the value. Handles are read as `usize`.
pub fn query<T: Pod>(call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Vec<T>, cl_int> {
    let status = |code| if code == CL_SUCCESS { Ok(()) } else { Err(code) };
    let mut size = 0;
    status(call(0, null_mut(), &mut size))?;
    assert_eq!(size % size_of::<T>(), 0, "{size} bytes are no whole number of {}", std::any::type_name::<T>());
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    if size != 0 {
        status(call(size, values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

/// The text of a C string that a query gave.
#[track_caller]
pub fn text(mut bytes: Vec<u8>) -> String {
    assert_eq!(bytes.pop(), Some(0), "a string must end in a null byte");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `try_info!(usize, clGetDeviceInfo(device, NAME))` is a `Result<Vec<usize>, cl_int>`.
#[macro_export]
macro_rules! try_info {
    ($type:ty, $function:ident($($argument:expr),+ $(,)?)) => {{
        let function = $function;
        $crate::query::<$type>(|size, value, written| $crate::call_info!(function, [$($argument),+], [], size, value, written))
    }};
}

/// Evaluates the leading arguments outside the `unsafe` block, then makes the call.
#[doc(hidden)]
#[macro_export]
macro_rules! call_info {
    ($function:ident, [$next:expr $(, $rest:expr)*], [$($bound:ident)*], $($last:ident),+) => {{
        let argument = $next;
        $crate::call_info!($function, [$($rest),*], [$($bound)* argument], $($last),+)
    }};
    ($function:ident, [], [$($bound:ident)*], $($last:ident),+) => {
        // SAFETY: `query` passes room for `size` bytes, and the driver checks handles.
        unsafe { $function($($bound,)* $($last),+) }
    };
}

/// `info_list!(usize, clGetDeviceInfo(device, NAME))` is a `Vec<usize>`.
#[macro_export]
macro_rules! info_list {
    ($type:ty, $($call:tt)+) => { $crate::try_info!($type, $($call)+).expect(stringify!($($call)+)) };
}

/// `info!(cl_uint, clGetDeviceInfo(device, NAME))` is a `cl_uint`, and checks that the value has that size.
#[macro_export]
macro_rules! info {
    ($type:ty, $($call:tt)+) => {{
        let values = $crate::info_list!($type, $($call)+);
        assert_eq!(values.len(), 1, "{} has the wrong size", stringify!($($call)+));
        values[0]
    }};
}

/// `info_text!(clGetDeviceInfo(device, NAME))` is a `String`.
#[macro_export]
macro_rules! info_text {
    ($($call:tt)+) => { $crate::text($crate::info_list!(u8, $($call)+)) };
}
