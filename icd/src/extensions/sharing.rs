//! Sharing with OpenGL, EGL and Direct3D. The device offers none, but a loader calls these slots unchecked.
//!
//! A C function may ignore trailing arguments, so one function serves all calls that have their status in one place.

use crate::prelude::*;

/// The error for OpenGL's objects: no context is ever made from one of its own.
pub const NO_GL: cl_int = CL_INVALID_CONTEXT;
pub const OTHER: cl_int = CL_INVALID_OPERATION;

pub extern "C" fn refuse<const CODE: cl_int>() -> cl_int {
    boundary::call("sharing with a graphics API", Handle::NONE, || bail!(CODE, "it is not supported"))
}

macro_rules! refusals {
    ($($name:ident($($ignored:ident)+))+) => {
        $(pub extern "C" fn $name<const CODE: cl_int>($($ignored: usize,)+ status: Out<cl_int>) -> usize {
            status.set(refuse::<CODE>());
            0
        })+
    };
}

// Each is named for its number of arguments.
refusals! {
    refuse_3(_a _b)
    refuse_4(_a _b _c)
    refuse_5(_a _b _c _d)
    refuse_6(_a _b _c _d _e)
}
