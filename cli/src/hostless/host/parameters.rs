//! Makes kernels, and asks what they take.

use std::ffi::CString;
use std::ptr::null_mut;

use anyhow::Result;
use opencl_sys::*;

use super::context::{Host, Kind};
use crate::opencl::{self, call};

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Local,
    /// Global or constant memory.
    Global,
}

pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub space: Space,
    pub is_pipe: bool,
    /// The kernel declares that it only reads what this refers to.
    pub is_input: bool,
}

impl Host {
    pub fn kernel_names(&self, program: cl_program) -> Result<Vec<String>> {
        let names = opencl::text(|size, to, written| {
            Ok(call!(self.platform, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, to, written)))
        })?;
        Ok(names.split_terminator(';').map(str::to_owned).collect())
    }

    pub fn kernel(&self, program: cl_program, name: &str) -> Result<cl_kernel> {
        let name = CString::new(name)?;
        self.create(Kind::Kernel, "making the kernel", |status| {
            Ok(call!(self.platform, clCreateKernel(program, name.as_ptr(), status)))
        })
    }

    /// The program must have been built with `-cl-kernel-arg-info`.
    pub fn parameters(&self, kernel: cl_kernel) -> Result<Vec<Parameter>> {
        let count: cl_uint = opencl::value(|size, to| {
            Ok(call!(self.platform, clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, size, to, null_mut())))
        })?;
        (0..count).map(|index| self.parameter(kernel, index)).collect()
    }

    fn parameter(&self, kernel: cl_kernel, index: cl_uint) -> Result<Parameter> {
        let ask = |name, size, to, written| {
            Ok(call!(self.platform, clGetKernelArgInfo(kernel, index, name, size, to, written)))
        };
        let text = |name| opencl::text(|size, to, written| ask(name, size, to, written));
        let number = |name| opencl::value::<cl_uint>(|size, to| ask(name, size, to, null_mut()));
        let qualifiers: cl_bitfield =
            opencl::value(|size, to| ask(CL_KERNEL_ARG_TYPE_QUALIFIER, size, to, null_mut()))?;
        let has = |qualifier| qualifiers & cl_bitfield::from(qualifier) != 0;
        Ok(Parameter {
            name: text(CL_KERNEL_ARG_NAME)?,
            type_name: text(CL_KERNEL_ARG_TYPE_NAME)?,
            space: match number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? {
                CL_KERNEL_ARG_ADDRESS_PRIVATE => Space::Private,
                CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
                _ => Space::Global,
            },
            is_pipe: has(CL_KERNEL_ARG_TYPE_PIPE),
            is_input: has(CL_KERNEL_ARG_TYPE_CONST)
                || number(CL_KERNEL_ARG_ACCESS_QUALIFIER)? == CL_KERNEL_ARG_ACCESS_READ_ONLY,
        })
    }
}
