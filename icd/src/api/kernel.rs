//! Making kernels and setting their arguments.

use clift_runtime::kernel::ParameterKind;

use crate::device_queue;
use crate::handles::reference_counting;
use crate::prelude::*;

reference_counting!(Kernel, "Kernel");

pub extern "C" fn create(program: Handle<Program>, name: In<c_char>, status: Out<cl_int>) -> Handle<Kernel> {
    boundary::create("clCreateKernel", program, status, || {
        Kernel::new(&program.get()?, &String::from_utf8_lossy(name.required_text("kernel_name")?))
    })
}

pub extern "C" fn create_all(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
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
        ensure!(kernels.is_null() || room >= needed, CL_INVALID_VALUE, "num_kernels is {room}, less than {needed}");
        kernels.set_each(all.into_iter().map(Handle::give));
        count.set(needed);
        Ok(())
    })
}

pub extern "C" fn clone(kernel: Handle<Kernel>, status: Out<cl_int>) -> Handle<Kernel> {
    boundary::create("clCloneKernel", kernel, status, || Ok(kernel.get()?.duplicate()))
}

pub extern "C" fn set_argument(kernel: Handle<Kernel>, index: cl_uint, size: usize, value: In<u8>) -> cl_int {
    boundary::call("clSetKernelArg", kernel, || set(&*kernel.get()?, index as usize, size, value))
}

pub fn set(kernel: &Kernel, index: usize, size: usize, value: In<u8>) -> Result<()> {
    let parameter = kernel.parameter(index)?;
    let (needed, argument) = (parameter.size, || kernel.describe(index));
    let sized = parameter.kind == ParameterKind::Local || size as u64 == needed;
    ensure!(sized, CL_INVALID_ARG_SIZE, "arg_size is {size}, but {} has {needed} bytes", argument());
    match parameter.kind {
        ParameterKind::Scalar | ParameterKind::Bytes => match value.optional(size) {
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
fn handle_in<T>(value: In<u8>) -> Handle<T> {
    value.cast().get().unwrap_or_default()
}

pub extern "C" fn set_svm_argument(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    boundary::call("clSetKernelArgSVMPointer", kernel, || kernel.get()?.set_address(index as usize, address))
}

pub extern "C" fn set_device_pointer_argument(kernel: Handle<Kernel>, index: cl_uint, address: cl_ulong) -> cl_int {
    boundary::call("clSetKernelArgDevicePointerEXT", kernel, || {
        let (kernel, index) = (kernel.get()?, index as usize);
        let is_global = kernel.parameter(index)?.kind == ParameterKind::Global;
        ensure!(is_global, CL_INVALID_ARG_INDEX, "{} is no global pointer", kernel.describe(index));
        kernel.set_address(index, address as usize)
    })
}

/// Kernels reach all of the process's memory, so these lists are only checked.
pub extern "C" fn set_exec_info(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    boundary::call("clSetKernelExecInfo", kernel, || kernel.get().and_then(|_| check_exec_info(name, size, value)))
}

pub fn check_exec_info(name: cl_kernel_exec_info, size: usize, value: In<u8>) -> Result<()> {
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
