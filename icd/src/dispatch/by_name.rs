//! The functions that programs look up by name.

use clift_device::{Description, Extension, ExtensionFunction};

use super::test_runner;
use crate::api::{device, il, kernel_info, launch, memory, platform, queue};
use crate::boundary::address_of;
use crate::extensions::command_buffer::{buffer, multi_device, mutable, record};
use crate::extensions::{device_address, device_fission, semaphore, terminate_context, usm};
use crate::prelude::*;

pub fn find(name: Text) -> usize {
    let mut found = 0;
    boundary::call("clGetExtensionFunctionAddress", Handle::NONE, || {
        let name = name.optional().and_then(|name| str::from_utf8(name).ok());
        found = name
            .and_then(|name| look_up(name, platform::description).or_else(|| test_runner::look_up(name)))
            .unwrap_or(0);
        Ok(())
    });
    found
}

pub fn find_for_platform(platform: Handle<Platform>, name: Text) -> usize {
    if platform::is_ours(platform) { find(name) } else { 0 }
}

/// The loader looks up `cl_khr_icd`'s function before it has a platform, so that one needs no description.
pub(super) fn look_up<'a>(name: &str, description: impl FnOnce() -> &'a Description) -> Option<usize> {
    let (function, extension) = ExtensionFunction::find(name)?;
    let is_offered = extension == Extension::Icd || description().features.has_extension(extension);
    is_offered.then(|| address(function))
}

/// The address of a C function of this type, from Khronos' headers, that calls this entry point.
macro_rules! typed {
    ($type:ty, $entry_point:expr) => {
        // SAFETY: the entry point's parameters are those that the extension specifies for a function of this type.
        unsafe { address_of(<$type>::None, $entry_point) }
    };
}

fn address(function: ExtensionFunction) -> usize {
    match function {
        ExtensionFunction::clCreateCommandQueueWithPropertiesKHR => {
            typed!(clCreateCommandQueueWithPropertiesKHR_t, queue::create_with_properties)
        }
        ExtensionFunction::clCreateProgramWithILKHR => typed!(clCreateProgramWithILKHR_t, il::create_program),
        ExtensionFunction::clCreateSubDevicesEXT => typed!(clCreateSubDevicesEXT_t, device_fission::create_sub_devices),
        ExtensionFunction::clEnqueueMigrateMemObjectEXT => {
            typed!(clEnqueueMigrateMemObjectEXT_t, memory::migrate::<{ memory::MIGRATE_EXT }>)
        }
        ExtensionFunction::clGetKernelSubGroupInfoKHR => {
            typed!(clGetKernelSubGroupInfoKHR_t, kernel_info::sub_group_info)
        }
        ExtensionFunction::clGetKernelSuggestedLocalWorkSizeKHR => {
            typed!(clGetKernelSuggestedLocalWorkSizeKHR_t, launch::suggested_local_size)
        }
        ExtensionFunction::clIcdGetPlatformIDsKHR => typed!(clIcdGetPlatformIDsKHR_t, platform::ids),
        ExtensionFunction::clReleaseDeviceEXT => typed!(clReleaseDeviceEXT_t, device::release),
        ExtensionFunction::clRetainDeviceEXT => typed!(clRetainDeviceEXT_t, device::retain),
        ExtensionFunction::clSetKernelArgDevicePointerEXT => {
            typed!(clSetKernelArgDevicePointerEXT_t, device_address::set_argument)
        }
        ExtensionFunction::clTerminateContextKHR => typed!(clTerminateContextKHR_t, terminate_context::terminate),

        ExtensionFunction::clHostMemAllocINTEL => typed!(clHostMemAllocINTEL_t, usm::allocate_on_host),
        ExtensionFunction::clDeviceMemAllocINTEL => typed!(clDeviceMemAllocINTEL_t, usm::allocate_on_device),
        ExtensionFunction::clSharedMemAllocINTEL => typed!(clSharedMemAllocINTEL_t, usm::allocate_shared),
        ExtensionFunction::clMemFreeINTEL => typed!(clMemFreeINTEL_t, usm::free),
        ExtensionFunction::clMemBlockingFreeINTEL => typed!(clMemBlockingFreeINTEL_t, usm::free_blocking),
        ExtensionFunction::clGetMemAllocInfoINTEL => typed!(clGetMemAllocInfoINTEL_t, usm::info),
        ExtensionFunction::clSetKernelArgMemPointerINTEL => typed!(clSetKernelArgMemPointerINTEL_t, usm::set_argument),
        ExtensionFunction::clEnqueueMemFillINTEL => typed!(clEnqueueMemFillINTEL_t, usm::fill),
        ExtensionFunction::clEnqueueMemsetINTEL => typed!(clEnqueueMemsetINTEL_t, usm::set_bytes),
        ExtensionFunction::clEnqueueMemcpyINTEL => typed!(clEnqueueMemcpyINTEL_t, usm::copy),
        ExtensionFunction::clEnqueueMigrateMemINTEL => typed!(clEnqueueMigrateMemINTEL_t, usm::migrate),
        ExtensionFunction::clEnqueueMemAdviseINTEL => typed!(clEnqueueMemAdviseINTEL_t, usm::advise),

        ExtensionFunction::clCreateSemaphoreWithPropertiesKHR => {
            typed!(clCreateSemaphoreWithPropertiesKHR_t, semaphore::create)
        }
        ExtensionFunction::clRetainSemaphoreKHR => typed!(clRetainSemaphoreKHR_t, semaphore::retain),
        ExtensionFunction::clReleaseSemaphoreKHR => typed!(clReleaseSemaphoreKHR_t, semaphore::release),
        ExtensionFunction::clGetSemaphoreInfoKHR => typed!(clGetSemaphoreInfoKHR_t, semaphore::info),
        ExtensionFunction::clGetSemaphoreHandleForTypeKHR => {
            typed!(clGetSemaphoreHandleForTypeKHR_t, semaphore::export)
        }
        ExtensionFunction::clEnqueueSignalSemaphoresKHR => typed!(clEnqueueSignalSemaphoresKHR_t, semaphore::signal),
        ExtensionFunction::clEnqueueWaitSemaphoresKHR => typed!(clEnqueueWaitSemaphoresKHR_t, semaphore::wait),

        ExtensionFunction::clCreateCommandBufferKHR => typed!(clCreateCommandBufferKHR_t, buffer::create),
        ExtensionFunction::clRetainCommandBufferKHR => typed!(clRetainCommandBufferKHR_t, buffer::retain),
        ExtensionFunction::clReleaseCommandBufferKHR => typed!(clReleaseCommandBufferKHR_t, buffer::release),
        ExtensionFunction::clFinalizeCommandBufferKHR => typed!(clFinalizeCommandBufferKHR_t, buffer::finalize),
        ExtensionFunction::clEnqueueCommandBufferKHR => typed!(clEnqueueCommandBufferKHR_t, buffer::enqueue),
        ExtensionFunction::clRemapCommandBufferKHR => typed!(clRemapCommandBufferKHR_t, multi_device::remap),
        ExtensionFunction::clGetCommandBufferInfoKHR => typed!(clGetCommandBufferInfoKHR_t, buffer::info),
        ExtensionFunction::clCommandBarrierWithWaitListKHR => {
            typed!(clCommandBarrierWithWaitListKHR_t, record::barrier)
        }
        ExtensionFunction::clCommandCopyBufferKHR => typed!(clCommandCopyBufferKHR_t, record::copy),
        ExtensionFunction::clCommandCopyBufferRectKHR => typed!(clCommandCopyBufferRectKHR_t, record::copy_rect),
        ExtensionFunction::clCommandCopyBufferToImageKHR => {
            typed!(clCommandCopyBufferToImageKHR_t, record::copy_buffer_to_image)
        }
        ExtensionFunction::clCommandCopyImageKHR => typed!(clCommandCopyImageKHR_t, record::copy_image),
        ExtensionFunction::clCommandCopyImageToBufferKHR => {
            typed!(clCommandCopyImageToBufferKHR_t, record::copy_image_to_buffer)
        }
        ExtensionFunction::clCommandFillBufferKHR => typed!(clCommandFillBufferKHR_t, record::fill),
        ExtensionFunction::clCommandFillImageKHR => typed!(clCommandFillImageKHR_t, record::fill_image),
        ExtensionFunction::clCommandNDRangeKernelKHR => typed!(clCommandNDRangeKernelKHR_t, record::nd_range),
        ExtensionFunction::clCommandSVMMemcpyKHR => typed!(clCommandSVMMemcpyKHR_t, record::copy_svm),
        ExtensionFunction::clCommandSVMMemFillKHR => typed!(clCommandSVMMemFillKHR_t, record::fill_svm),
        ExtensionFunction::clUpdateMutableCommandsKHR => typed!(clUpdateMutableCommandsKHR_t, mutable::update),
        ExtensionFunction::clGetMutableCommandInfoKHR => typed!(clGetMutableCommandInfoKHR_t, mutable::info),
    }
}
