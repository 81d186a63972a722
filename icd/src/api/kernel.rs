//! Making kernels and setting their arguments.

use clift_device::{CoreFeature, Extension};
use clift_runtime::kernel::ParameterKind;

use super::device_queue;
use crate::boundary::reference_counting;
use crate::prelude::*;

reference_counting!(Kernel, "Kernel");

pub fn create(program: Handle<Program>, name: Text, status: Out<cl_int>) -> Handle<Kernel> {
    boundary::create("clCreateKernel", program, status, || {
        Kernel::new(&program.get()?, &String::from_utf8_lossy(name.required("kernel_name")?))
    })
}

pub fn create_all(program: Handle<Program>, kernels: OutArray<Handle<Kernel>>, count: Out<cl_uint>) -> cl_int {
    boundary::call("clCreateKernelsInProgram", program, || {
        let program = program.get()?;
        program.context().check_alive()?;
        let executable = program.executable()?;
        let mut all = Vec::new();
        for name in executable.kernel_names() {
            match Kernel::new(&program, name) {
                // The specification leaves out a kernel that differs between devices.
                Err(error) if error.code == CL_INVALID_KERNEL_DEFINITION => {}
                kernel => all.push(kernel?),
            }
        }
        let needed = all.len() as cl_uint;
        kernels.set_all("num_kernels", all.into_iter().map(Handle::give))?;
        count.set(needed);
        Ok(())
    })
}

pub fn clone(kernel: Handle<Kernel>, status: Out<cl_int>) -> Handle<Kernel> {
    boundary::create("clCloneKernel", kernel, status, || Ok(kernel.get()?.duplicate()))
}

pub fn set_argument(kernel: Handle<Kernel>, index: cl_uint, value: Array<u8>) -> cl_int {
    boundary::call("clSetKernelArg", kernel, || set(&*kernel.get()?, index as usize, value))
}

pub fn set(kernel: &Kernel, index: usize, value: Array<u8>) -> Result<()> {
    let parameter = kernel.parameter(index)?;
    let size = value.count();
    let needed = parameter.size;
    let argument = || kernel.describe(index);
    let sized = parameter.kind == ParameterKind::Local || size as u64 == needed;
    ensure!(sized, CL_INVALID_ARG_SIZE, "arg_size is {size}, but {} has {needed} bytes", argument());
    match parameter.kind {
        ParameterKind::Scalar | ParameterKind::Bytes => match value.optional() {
            Some(bytes) => kernel.set_bytes(index, bytes),
            None => bail!(CL_INVALID_ARG_VALUE, "arg_value is null for {}", argument()),
        },
        ParameterKind::Local => {
            ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "arg_value must be null for {}", argument());
            kernel.set_local(index, size)
        }
        ParameterKind::Global | ParameterKind::Constant => match handle_in::<Memory>(value) {
            buffer if buffer.is_null() => kernel.set_address(index, 0),
            buffer => kernel.set_buffer(index, &buffer.get()?),
        },
        ParameterKind::Image => kernel.set_image(index, &handle_in(value).get()?),
        ParameterKind::Sampler => kernel.set_sampler(index, &*handle_in(value).get()?),
        ParameterKind::Pipe => kernel.set_pipe(index, &handle_in(value).get()?),
        ParameterKind::Queue => device_queue::set_argument(kernel, index, handle_in(value)),
    }
}

/// A null `arg_value` counts as a null handle.
fn handle_in<T>(value: Array<u8>) -> Handle<T> {
    let word = value.optional().and_then(|bytes| bytes.try_into().ok());
    Handle::from_address(word.map_or(0, usize::from_ne_bytes))
}

pub fn set_svm_argument(kernel: Handle<Kernel>, index: cl_uint, address: Address) -> cl_int {
    boundary::call("clSetKernelArgSVMPointer", kernel, || {
        let kernel = kernel.get()?;
        kernel.context().require(CoreFeature::CoarseGrainSvm)?;
        kernel.set_address(index as usize, address.get())
    })
}

/// Kernels reach all of the process's memory, so these lists are only checked.
pub fn set_exec_info(kernel: Handle<Kernel>, name: cl_kernel_exec_info, value: Array<u8>) -> cl_int {
    boundary::call("clSetKernelExecInfo", kernel, || {
        let kernel = kernel.get()?;
        let context = kernel.context();
        check_exec_info(name, value)?;
        let is_set = value.optional().is_some_and(|bytes| bytes.iter().any(|&byte| byte != 0));
        match name {
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if is_set => context.require(CoreFeature::FineGrainSystemSvm),
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM | CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                context.require(CoreFeature::CoarseGrainSvm)
            }
            CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
                context.require_extension(Extension::BufferDeviceAddress, CL_INVALID_OPERATION)
            }
            _ => context.require_extension(Extension::UnifiedSharedMemory, CL_INVALID_VALUE),
        }
    })
}

pub fn check_exec_info(name: cl_kernel_exec_info, value: Array<u8>) -> Result<()> {
    let size = value.count();
    let sized = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            size.is_multiple_of(size_of::<usize>())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            size == size_of::<cl_bool>()
        }
        _ => bail!(CL_INVALID_VALUE, "param_name {name:#x} is unknown"),
    };
    ensure!(sized, CL_INVALID_VALUE, "param_value_size {size} does not suit param_name");
    ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is null");
    Ok(())
}
