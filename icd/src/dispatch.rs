//! The table through which the loader calls us, and the functions that programs look up by name.

use crate::prelude::*;
use crate::transfer::{READ, WRITE};
use crate::{
    buffer, context, device, device_info, device_queue, enqueue, event, il, image, image_transfer, kernel, kernel_info,
    launch, memory, pipe, platform, program, program_info, queue, sampler, sharing, svm, transfer,
};

/// An entry point, of whatever signature.
#[repr(transparent)]
struct Function(*const ());

// SAFETY: it is the address of code.
unsafe impl Sync for Function {}

macro_rules! table {
    ($($name:ident: $function:expr,)+) => {
        /// Khronos' `cl_icd_dispatch`, field for field.
        #[repr(C)]
        #[allow(non_snake_case)]
        pub struct Table {
            $($name: Function,)+
        }

        pub static TABLE: Table = Table { $($name: Function($function as *const ()),)+ };
    };
}

table! {
    clGetPlatformIDs: platform::ids,
    clGetPlatformInfo: platform::info,
    clGetDeviceIDs: device::ids,
    clGetDeviceInfo: device_info::info,
    clCreateContext: context::create,
    clCreateContextFromType: context::create_from_type,
    clRetainContext: context::retain,
    clReleaseContext: context::release,
    clGetContextInfo: context::info,
    clCreateCommandQueue: queue::create,
    clRetainCommandQueue: queue::retain,
    clReleaseCommandQueue: queue::release,
    clGetCommandQueueInfo: queue::info,
    clSetCommandQueueProperty: queue::set_property,
    clCreateBuffer: buffer::create,
    clCreateImage2D: image::create_2d,
    clCreateImage3D: image::create_3d,
    clRetainMemObject: memory::retain,
    clReleaseMemObject: memory::release,
    clGetSupportedImageFormats: image::supported_formats,
    clGetMemObjectInfo: memory::info,
    clGetImageInfo: image::info,
    clCreateSampler: sampler::create,
    clRetainSampler: sampler::retain,
    clReleaseSampler: sampler::release,
    clGetSamplerInfo: sampler::info,
    clCreateProgramWithSource: program::create_with_source,
    clCreateProgramWithBinary: program::create_with_binary,
    clRetainProgram: program::retain,
    clReleaseProgram: program::release,
    clBuildProgram: program::build,
    clUnloadCompiler: platform::unload_compiler,
    clGetProgramInfo: program_info::info,
    clGetProgramBuildInfo: program_info::build_info,
    clCreateKernel: kernel::create,
    clCreateKernelsInProgram: kernel::create_all,
    clRetainKernel: kernel::retain,
    clReleaseKernel: kernel::release,
    clSetKernelArg: kernel::set_argument,
    clGetKernelInfo: kernel_info::info,
    clGetKernelWorkGroupInfo: kernel_info::group_info,
    clWaitForEvents: event::wait,
    clGetEventInfo: event::info,
    clRetainEvent: event::retain,
    clReleaseEvent: event::release,
    clGetEventProfilingInfo: event::profiling_info,
    clFlush: queue::flush,
    clFinish: queue::finish,
    clEnqueueReadBuffer: transfer::linear::<READ>,
    clEnqueueWriteBuffer: transfer::linear::<WRITE>,
    clEnqueueCopyBuffer: transfer::copy,
    clEnqueueReadImage: image_transfer::with_host::<READ>,
    clEnqueueWriteImage: image_transfer::with_host::<WRITE>,
    clEnqueueCopyImage: image_transfer::copy,
    clEnqueueCopyImageToBuffer: image_transfer::copy_to_buffer,
    clEnqueueCopyBufferToImage: image_transfer::copy_from_buffer,
    clEnqueueMapBuffer: buffer::map,
    clEnqueueMapImage: image_transfer::map,
    clEnqueueUnmapMemObject: memory::unmap,
    clEnqueueNDRangeKernel: launch::nd_range,
    clEnqueueTask: launch::task,
    clEnqueueNativeKernel: launch::native,
    clEnqueueMarker: enqueue::marker,
    clEnqueueWaitForEvents: enqueue::wait_for_events,
    clEnqueueBarrier: enqueue::barrier,
    clGetExtensionFunctionAddress: extension_function,
    clCreateFromGLBuffer: sharing::refuse_4,
    clCreateFromGLTexture2D: sharing::refuse_6,
    clCreateFromGLTexture3D: sharing::refuse_6,
    clCreateFromGLRenderbuffer: sharing::refuse_4,
    clGetGLObjectInfo: sharing::refuse,
    clGetGLTextureInfo: sharing::refuse,
    clEnqueueAcquireGLObjects: sharing::refuse,
    clEnqueueReleaseGLObjects: sharing::refuse,
    clGetGLContextInfoKHR: sharing::refuse,
    clGetDeviceIDsFromD3D10KHR: sharing::refuse,
    clCreateFromD3D10BufferKHR: sharing::refuse_4,
    clCreateFromD3D10Texture2DKHR: sharing::refuse_5,
    clCreateFromD3D10Texture3DKHR: sharing::refuse_5,
    clEnqueueAcquireD3D10ObjectsKHR: sharing::refuse,
    clEnqueueReleaseD3D10ObjectsKHR: sharing::refuse,
    clSetEventCallback: event::set_callback,
    clCreateSubBuffer: buffer::create_sub_buffer,
    clSetMemObjectDestructorCallback: memory::set_destructor_callback,
    clCreateUserEvent: event::create_user,
    clSetUserEventStatus: event::set_user_status,
    clEnqueueReadBufferRect: transfer::rectangular::<READ>,
    clEnqueueWriteBufferRect: transfer::rectangular::<WRITE>,
    clEnqueueCopyBufferRect: transfer::copy_rect,
    clCreateSubDevicesEXT: device::create_sub_devices_ext,
    clRetainDeviceEXT: device::retain,
    clReleaseDeviceEXT: device::release,
    clCreateEventFromGLsyncKHR: sharing::refuse_3,
    clCreateSubDevices: device::create_sub_devices,
    clRetainDevice: device::retain,
    clReleaseDevice: device::release,
    clCreateImage: image::create,
    clCreateProgramWithBuiltInKernels: program::create_with_built_in_kernels,
    clCompileProgram: program::compile,
    clLinkProgram: program::link,
    clUnloadPlatformCompiler: platform::unload_platform_compiler,
    clGetKernelArgInfo: kernel_info::argument_info,
    clEnqueueFillBuffer: transfer::fill,
    clEnqueueFillImage: image_transfer::fill,
    clEnqueueMigrateMemObjects: memory::migrate::<CL_COMMAND_MIGRATE_MEM_OBJECTS>,
    clEnqueueMarkerWithWaitList: enqueue::marker_with_wait_list,
    clEnqueueBarrierWithWaitList: enqueue::barrier_with_wait_list,
    clGetExtensionFunctionAddressForPlatform: extension_function_for_platform,
    clCreateFromGLTexture: sharing::refuse_6,
    clGetDeviceIDsFromD3D11KHR: sharing::refuse,
    clCreateFromD3D11BufferKHR: sharing::refuse_4,
    clCreateFromD3D11Texture2DKHR: sharing::refuse_5,
    clCreateFromD3D11Texture3DKHR: sharing::refuse_5,
    clCreateFromDX9MediaSurfaceKHR: sharing::refuse_6,
    clEnqueueAcquireD3D11ObjectsKHR: sharing::refuse,
    clEnqueueReleaseD3D11ObjectsKHR: sharing::refuse,
    clGetDeviceIDsFromDX9MediaAdapterKHR: sharing::refuse,
    clEnqueueAcquireDX9MediaSurfacesKHR: sharing::refuse,
    clEnqueueReleaseDX9MediaSurfacesKHR: sharing::refuse,
    clCreateFromEGLImageKHR: sharing::refuse_6,
    clEnqueueAcquireEGLObjectsKHR: sharing::refuse,
    clEnqueueReleaseEGLObjectsKHR: sharing::refuse,
    clCreateEventFromEGLSyncKHR: sharing::refuse_4,
    clCreateCommandQueueWithProperties: queue::create_with_properties,
    clCreatePipe: pipe::create,
    clGetPipeInfo: pipe::info,
    clSVMAlloc: svm::allocate,
    clSVMFree: svm::free,
    clEnqueueSVMFree: svm::enqueue_free,
    clEnqueueSVMMemcpy: svm::copy,
    clEnqueueSVMMemFill: svm::fill,
    clEnqueueSVMMap: svm::map,
    clEnqueueSVMUnmap: svm::unmap,
    clCreateSamplerWithProperties: sampler::create_with_properties,
    clSetKernelArgSVMPointer: kernel::set_svm_argument,
    clSetKernelExecInfo: kernel::set_exec_info,
    clGetKernelSubGroupInfoKHR: kernel_info::sub_group_info,
    clCloneKernel: kernel::clone,
    clCreateProgramWithIL: il::create_program,
    clEnqueueSVMMigrateMem: svm::migrate,
    clGetDeviceAndHostTimer: device::both_timers,
    clGetHostTimer: device::host_timer,
    clGetKernelSubGroupInfo: kernel_info::sub_group_info,
    clSetDefaultDeviceCommandQueue: device_queue::set_default,
    clSetProgramReleaseCallback: program::set_release_callback,
    clSetProgramSpecializationConstant: il::set_specialization_constant,
    clCreateBufferWithProperties: buffer::create_with_properties,
    clCreateImageWithProperties: image::create_with_properties,
    clSetContextDestructorCallback: context::set_destructor_callback,
    clGetKernelSuggestedLocalWorkSize: launch::suggested_local_size,
}

pub extern "C" fn extension_function(name: In<c_char>) -> *const () {
    macro_rules! by_name {
        ($($name:ident: $function:expr,)+) => {
            match name.text().and_then(|name| str::from_utf8(name).ok()) {
                $(Some(stringify!($name)) => $function as *const (),)+
                _ => std::ptr::null(),
            }
        };
    }
    by_name! {
        clCreateCommandQueueWithPropertiesKHR: queue::create_with_properties,
        clCreateSubDevicesEXT: device::create_sub_devices_ext,
        clEnqueueMigrateMemObjectEXT: memory::migrate::<{ memory::MIGRATE_EXT }>,
        clGetKernelSubGroupInfoKHR: kernel_info::sub_group_info,
        clGetKernelSuggestedLocalWorkSizeKHR: launch::suggested_local_size,
        clIcdGetPlatformIDsKHR: platform::ids,
        clReleaseDeviceEXT: device::release,
        clRetainDeviceEXT: device::retain,
        clSetKernelArgDevicePointerEXT: kernel::set_device_pointer_argument,
        clTerminateContextKHR: context::terminate,
    }
}

extern "C" fn extension_function_for_platform(platform: usize, name: In<c_char>) -> *const () {
    if platform == platform::handle() { extension_function(name) } else { std::ptr::null() }
}
