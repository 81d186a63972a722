//! `cl_ext_buffer_device_address`.

use clift_runtime::kernel::ParameterKind;

use crate::prelude::*;

pub fn set_argument(kernel: Handle<Kernel>, index: cl_uint, address: cl_ulong) -> cl_int {
    boundary::call("clSetKernelArgDevicePointerEXT", kernel, || {
        let kernel = kernel.get()?;
        let index = index as usize;
        let is_global = kernel.parameter(index)?.kind == ParameterKind::Global;
        ensure!(is_global, CL_INVALID_ARG_INDEX, "{} is no global pointer", kernel.describe(index));
        kernel.set_address(index, address as usize)
    })
}
