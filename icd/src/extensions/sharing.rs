//! Sharing with OpenGL, EGL and Direct3D. The device offers none, but a loader calls these slots unchecked.

use crate::boundary::{Ignored, OnlyStatus};
use crate::prelude::*;

/// The error for OpenGL's objects: no context is ever made from one of its own.
pub const NO_GL: cl_int = CL_INVALID_CONTEXT;
pub const OTHER: cl_int = CL_INVALID_OPERATION;

pub fn refuse<const CODE: cl_int>(_: Ignored) -> cl_int {
    boundary::call("sharing with a graphics API", Handle::NONE, || bail!(CODE, "it is not supported"))
}

/// For the calls that make an object.
pub fn refuse_object<const CODE: cl_int>(OnlyStatus(status): OnlyStatus<Out<cl_int>>) -> Handle<()> {
    status.set(refuse::<CODE>(Ignored));
    Handle::NONE
}
