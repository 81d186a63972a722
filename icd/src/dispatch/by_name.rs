//! The functions that programs look up by name.

use clift_device::{Description, Extension, ExtensionFunction};

use super::test_runner;
use crate::api::{self, device, il, kernel_info, launch, memory, platform, queue};
use crate::boundary::address_of;
use crate::extensions::command_buffer::{buffer, multi_device, mutable, record};
use crate::extensions::{
    acquire, device_address, device_fission, egl, gl, image_requirements, semaphore, terminate_context, usm,
};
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
        ExtensionFunction::clCreateBufferWithPropertiesINTEL => {
            typed!(clCreateBufferWithPropertiesINTEL_t, api::buffer::create_with_intel_properties)
        }
        ExtensionFunction::clCreateCommandQueueWithPropertiesKHR => {
            typed!(clCreateCommandQueueWithPropertiesKHR_t, queue::create_with_properties)
        }
        ExtensionFunction::clCreateProgramWithILKHR => typed!(clCreateProgramWithILKHR_t, il::create_program),
        ExtensionFunction::clCreateSubDevicesEXT => typed!(clCreateSubDevicesEXT_t, device_fission::create_sub_devices),
        ExtensionFunction::clEnqueueMigrateMemObjectEXT => {
            typed!(clEnqueueMigrateMemObjectEXT_t, memory::migrate::<{ memory::MIGRATE_EXT }>)
        }
        ExtensionFunction::clGetImageRequirementsInfoEXT => {
            typed!(clGetImageRequirementsInfoEXT_t, image_requirements::info)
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
        ExtensionFunction::clSetMemObjectDestructorAPPLE => {
            typed!(clSetMemObjectDestructorAPPLE_t, memory::set_destructor_callback)
        }
        ExtensionFunction::clTerminateContextKHR => typed!(clTerminateContextKHR_t, terminate_context::terminate),

        ExtensionFunction::clGetGLContextInfoKHR => typed!(clGetGLContextInfoKHR_t, gl::context_info),
        ExtensionFunction::clCreateFromGLBuffer => typed!(clCreateFromGLBuffer_t, gl::from_buffer),
        ExtensionFunction::clCreateFromGLTexture => {
            typed!(clCreateFromGLTexture_t, gl::from_texture::<{ gl::ANY_TYPE }>)
        }
        ExtensionFunction::clCreateFromGLTexture2D => {
            typed!(clCreateFromGLTexture2D_t, gl::from_texture::<CL_MEM_OBJECT_IMAGE2D>)
        }
        ExtensionFunction::clCreateFromGLTexture3D => {
            typed!(clCreateFromGLTexture3D_t, gl::from_texture::<CL_MEM_OBJECT_IMAGE3D>)
        }
        ExtensionFunction::clCreateFromGLRenderbuffer => typed!(clCreateFromGLRenderbuffer_t, gl::from_renderbuffer),
        ExtensionFunction::clGetGLObjectInfo => typed!(clGetGLObjectInfo_t, gl::object_info),
        ExtensionFunction::clGetGLTextureInfo => typed!(clGetGLTextureInfo_t, gl::texture_info),
        ExtensionFunction::clEnqueueAcquireGLObjects => {
            typed!(clEnqueueAcquireGLObjects_t, acquire::enqueue::<CL_COMMAND_ACQUIRE_GL_OBJECTS>)
        }
        ExtensionFunction::clEnqueueReleaseGLObjects => {
            typed!(clEnqueueReleaseGLObjects_t, acquire::enqueue::<CL_COMMAND_RELEASE_GL_OBJECTS>)
        }
        ExtensionFunction::clCreateEventFromGLsyncKHR => typed!(clCreateEventFromGLsyncKHR_t, gl::event_from_sync),
        ExtensionFunction::clCreateFromEGLImageKHR => typed!(clCreateFromEGLImageKHR_t, egl::from_image),
        ExtensionFunction::clEnqueueAcquireEGLObjectsKHR => {
            typed!(clEnqueueAcquireEGLObjectsKHR_t, acquire::enqueue::<CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR>)
        }
        ExtensionFunction::clEnqueueReleaseEGLObjectsKHR => {
            typed!(clEnqueueReleaseEGLObjectsKHR_t, acquire::enqueue::<CL_COMMAND_RELEASE_EGL_OBJECTS_KHR>)
        }
        ExtensionFunction::clCreateEventFromEGLSyncKHR => typed!(clCreateEventFromEGLSyncKHR_t, egl::event_from_sync),
        ExtensionFunction::clEnqueueAcquireExternalMemObjectsKHR => typed!(
            clEnqueueAcquireExternalMemObjectsKHR_t,
            acquire::enqueue::<CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR>
        ),
        ExtensionFunction::clEnqueueReleaseExternalMemObjectsKHR => typed!(
            clEnqueueReleaseExternalMemObjectsKHR_t,
            acquire::enqueue::<CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR>
        ),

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
