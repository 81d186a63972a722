//! The table through which the loader calls us.

use std::sync::LazyLock;

use opencl_sys::cl_function_types::clGetKernelSuggestedLocalWorkSize_t;
use opencl_sys::cl_icd::cl_icd_dispatch;

use super::{by_name, queries};
use crate::api::transfer::{READ, WRITE};
use crate::api::{
    buffer, context, device, device_queue, enqueue, event, il, image, image_transfer, kernel, kernel_info, launch,
    memory, partition, pipe, platform, program, program_info, queue, sampler, svm, transfer,
};
use crate::boundary::{address_of, bind};
use crate::extensions::{acquire, device_fission, direct3d, egl, gl};
use crate::prelude::*;

/// Gives the table, and points handles at it.
pub fn install() -> &'static cl_icd_dispatch {
    static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(build);
    boundary::set_dispatch_table(&TABLE);
    &TABLE
}

/// Defines `build`. Each slot has the type that Khronos' headers give it, except the last, whose type its row names:
/// `opencl-sys` makes that slot an integer unless it is built for OpenCL 3.1.
macro_rules! table {
    ($($slot:ident: $function:expr),+; $last:ident as $type:ty: $last_function:expr,) => {
        fn build() -> cl_icd_dispatch {
            // SAFETY: each entry point's parameters are those that the specification gives for its slot.
            unsafe {
                let last = address_of(<$type>::None, $last_function);
                cl_icd_dispatch { $($slot: Some(bind($function)),)+ $last: last as isize }
            }
        }
    };
}

table! {
    clGetPlatformIDs: platform::ids,
    clGetPlatformInfo: queries::platform_info,
    clGetDeviceIDs: device::ids,
    clGetDeviceInfo: queries::device_info,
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
    clGetExtensionFunctionAddress: by_name::find,
    clCreateFromGLBuffer: gl::from_buffer,
    clCreateFromGLTexture2D: gl::from_texture::<CL_MEM_OBJECT_IMAGE2D>,
    clCreateFromGLTexture3D: gl::from_texture::<CL_MEM_OBJECT_IMAGE3D>,
    clCreateFromGLRenderbuffer: gl::from_renderbuffer,
    clGetGLObjectInfo: gl::object_info,
    clGetGLTextureInfo: gl::texture_info,
    clEnqueueAcquireGLObjects: acquire::enqueue::<CL_COMMAND_ACQUIRE_GL_OBJECTS>,
    clEnqueueReleaseGLObjects: acquire::enqueue::<CL_COMMAND_RELEASE_GL_OBJECTS>,
    clGetGLContextInfoKHR: gl::context_info,
    clGetDeviceIDsFromD3D10KHR: direct3d::refuse,
    clCreateFromD3D10BufferKHR: direct3d::refuse_object,
    clCreateFromD3D10Texture2DKHR: direct3d::refuse_object,
    clCreateFromD3D10Texture3DKHR: direct3d::refuse_object,
    clEnqueueAcquireD3D10ObjectsKHR: direct3d::refuse,
    clEnqueueReleaseD3D10ObjectsKHR: direct3d::refuse,
    clSetEventCallback: event::set_callback,
    clCreateSubBuffer: buffer::create_sub_buffer,
    clSetMemObjectDestructorCallback: memory::set_destructor_callback,
    clCreateUserEvent: event::create_user,
    clSetUserEventStatus: event::set_user_status,
    clEnqueueReadBufferRect: transfer::rectangular::<READ>,
    clEnqueueWriteBufferRect: transfer::rectangular::<WRITE>,
    clEnqueueCopyBufferRect: transfer::copy_rect,
    clCreateSubDevicesEXT: device_fission::create_sub_devices,
    clRetainDeviceEXT: device::retain,
    clReleaseDeviceEXT: device::release,
    clCreateEventFromGLsyncKHR: gl::event_from_sync,
    clCreateSubDevices: partition::create_sub_devices,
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
    clGetExtensionFunctionAddressForPlatform: by_name::find_for_platform,
    clCreateFromGLTexture: gl::from_texture::<{ gl::ANY_TYPE }>,
    clGetDeviceIDsFromD3D11KHR: direct3d::refuse,
    clCreateFromD3D11BufferKHR: direct3d::refuse_object,
    clCreateFromD3D11Texture2DKHR: direct3d::refuse_object,
    clCreateFromD3D11Texture3DKHR: direct3d::refuse_object,
    clCreateFromDX9MediaSurfaceKHR: direct3d::refuse_object,
    clEnqueueAcquireD3D11ObjectsKHR: direct3d::refuse,
    clEnqueueReleaseD3D11ObjectsKHR: direct3d::refuse,
    clGetDeviceIDsFromDX9MediaAdapterKHR: direct3d::refuse,
    clEnqueueAcquireDX9MediaSurfacesKHR: direct3d::refuse,
    clEnqueueReleaseDX9MediaSurfacesKHR: direct3d::refuse,
    clCreateFromEGLImageKHR: egl::from_image,
    clEnqueueAcquireEGLObjectsKHR: acquire::enqueue::<CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR>,
    clEnqueueReleaseEGLObjectsKHR: acquire::enqueue::<CL_COMMAND_RELEASE_EGL_OBJECTS_KHR>,
    clCreateEventFromEGLSyncKHR: egl::event_from_sync,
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
    clSetContextDestructorCallback: context::set_destructor_callback;
    clGetKernelSuggestedLocalWorkSize as clGetKernelSuggestedLocalWorkSize_t: launch::suggested_local_size,
}
