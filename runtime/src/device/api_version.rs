//! Refuses the calls of a later version of the API than the device's.

use clift_device::{Extension, Version};
use opencl_sys::CL_INVALID_OPERATION;

use super::profile::description;
use crate::{Result, ensure};

/// The version that added a function, if that came after 1.2, and the extensions that offer it to earlier ones.
#[inline]
fn origin(function: &str) -> Option<((u32, u32), &'static [Extension])> {
    Some(match function {
        "clCreateCommandQueueWithProperties" => ((2, 0), &[Extension::CreateCommandQueue]),
        "clSetKernelExecInfo" => ((2, 0), &[Extension::UnifiedSharedMemory, Extension::BufferDeviceAddress]),
        "clCreateSamplerWithProperties"
        | "clCreatePipe"
        | "clGetPipeInfo"
        | "clSVMAlloc"
        | "clSVMFree"
        | "clEnqueueSVMFree"
        | "clEnqueueSVMMemcpy"
        | "clEnqueueSVMMemFill"
        | "clEnqueueSVMMap"
        | "clEnqueueSVMUnmap"
        | "clSetKernelArgSVMPointer" => ((2, 0), &[]),
        "clCreateProgramWithIL" => ((2, 1), &[Extension::IlProgram]),
        "clGetKernelSubGroupInfo" => ((2, 1), &[Extension::SubGroups]),
        "clCloneKernel"
        | "clEnqueueSVMMigrateMem"
        | "clGetDeviceAndHostTimer"
        | "clGetHostTimer"
        | "clSetDefaultDeviceCommandQueue" => ((2, 1), &[]),
        "clSetProgramReleaseCallback" | "clSetProgramSpecializationConstant" => ((2, 2), &[]),
        "clCreateBufferWithProperties" | "clCreateImageWithProperties" | "clSetContextDestructorCallback" => {
            ((3, 0), &[])
        }
        "clGetKernelSuggestedLocalWorkSizeKHR" => ((3, 1), &[Extension::SuggestedLocalWorkSize]),
        _ => return None,
    })
}

/// An older driver has no such function at all, so the specification names no error.
#[inline]
pub fn check_has_function(function: &str) -> Result<()> {
    let Some(((major, minor), extensions)) = origin(function) else { return Ok(()) };
    let device = description();
    let (needed, version) = (Version::new(major, minor, 0), device.version);
    let is_offered = version >= needed || extensions.iter().any(|&extension| device.features.has_extension(extension));
    ensure!(is_offered, CL_INVALID_OPERATION, "the function is of OpenCL {needed}, and the device has {version}");
    Ok(())
}
