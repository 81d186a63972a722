//! The device's built-in kernels. They are OpenCL C, built like any program.

use opencl_sys::CL_INVALID_VALUE;

use crate::{Result, error};

/// Each kernel's name and source.
pub const BUILT_IN_KERNELS: &[(&str, &str)] = &[
    (
        "clift_saxpy",
        "kernel void clift_saxpy(float a, global const float *x, global float *y) {
            size_t i = get_global_id(0);
            y[i] += a * x[i];
        }",
    ),
    (
        "clift_sgemm",
        "kernel void clift_sgemm(global const float *a, global const float *b, global float *c, uint inner) {
            size_t column = get_global_id(0), row = get_global_id(1), columns = get_global_size(0);
            float sum = 0;
            for (size_t i = 0; i < inner; i++) sum += a[row * inner + i] * b[i * columns + column];
            c[row * columns + column] = sum;
        }",
    ),
    (
        "clift_transpose32",
        "kernel void clift_transpose32(global const uint *from, global uint *to) {
            size_t column = get_global_id(0), row = get_global_id(1);
            to[column * get_global_size(1) + row] = from[row * get_global_size(0) + column];
        }",
    ),
];

/// The source of the kernels in a list of names that semicolons separate.
pub(super) fn source_of(names: &str) -> Result<Vec<u8>> {
    let mut sources = Vec::new();
    for wanted in names.split(';').map(str::trim) {
        let found = BUILT_IN_KERNELS.iter().find(|(name, _)| *name == wanted);
        let (_, source) = found.ok_or_else(|| error!(CL_INVALID_VALUE, "`{wanted}` is no built-in kernel"))?;
        if !sources.contains(source) {
            sources.push(*source);
        }
    }
    Ok(sources.join("\n").into())
}
