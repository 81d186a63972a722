//! Samplers, which a device without images does not have.

pub use self::{invalid as info, invalid as release, invalid as retain};
use crate::prelude::*;
pub use crate::sharing::{refuse_3 as create_with_properties, refuse_5 as create};

pub extern "C" fn invalid() -> cl_int {
    CL_INVALID_SAMPLER
}

pub fn set_argument(_kernel: &Kernel, _index: usize, _sampler: Handle<()>) -> Result<()> {
    bail!(CL_INVALID_SAMPLER, "arg_value is not a sampler")
}
