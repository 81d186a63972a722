//! Sharing with Direct3D. The device does not offer it, but a loader calls these slots unchecked.

use crate::boundary::{Ignored, OnlyStatus};
use crate::prelude::*;

pub fn refuse(_: Ignored) -> cl_int {
    boundary::call("sharing with Direct3D", Handle::NONE, || bail!(CL_INVALID_OPERATION, "it is not supported"))
}

/// For the calls that make an object.
pub fn refuse_object(OnlyStatus(status): OnlyStatus<Out<cl_int>>) -> Handle<()> {
    status.set(refuse(Ignored));
    Handle::NONE
}
