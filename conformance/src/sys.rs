//! The types and constants of `opencl-sys`, and the loader's functions.
//!
//! That crate declares the functions only under a feature that links the loader. Cargo would turn it on for the driver
//! too, which must not link the loader.

use std::ffi::{c_char, c_uchar, c_void};

pub use opencl_sys::*;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[link(name = "OpenCL")]
        unsafe extern "system" {
            $(pub fn $name($(_: $parameter),*) $(-> $result)?;)*
        }
    };
}

functions! {
    clGetPlatformIDs(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    clGetPlatformInfo(cl_platform_id, cl_platform_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, *mut cl_device_id, *mut cl_uint) -> cl_int;
    clGetDeviceInfo(cl_device_id, cl_device_info, usize, *mut c_void, *mut usize) -> cl_int;
    clCreateSubDevices(cl_device_id, *const cl_device_partition_property, cl_uint, *mut cl_device_id, *mut cl_uint) ->
        cl_int;
    clRetainDevice(cl_device_id) -> cl_int;
    clReleaseDevice(cl_device_id) -> cl_int;
    clSetDefaultDeviceCommandQueue(cl_context, cl_device_id, cl_command_queue) -> cl_int;
    clGetDeviceAndHostTimer(cl_device_id, *mut cl_ulong, *mut cl_ulong) -> cl_int;
    clGetHostTimer(cl_device_id, *mut cl_ulong) -> cl_int;
    clCreateContext(*const cl_context_properties, cl_uint, *const cl_device_id, Option<unsafe extern "C" fn(*const
        c_char, *const c_void, usize, *mut c_void)>, *mut c_void, *mut cl_int) -> cl_context;
    clCreateContextFromType(*const cl_context_properties, cl_device_type, Option<unsafe extern "C" fn(*const c_char,
        *const c_void, usize, *mut c_void)>, *mut c_void, *mut cl_int) -> cl_context;
    clRetainContext(cl_context) -> cl_int;
    clReleaseContext(cl_context) -> cl_int;
    clGetContextInfo(cl_context, cl_context_info, usize, *mut c_void, *mut usize) -> cl_int;
    clSetContextDestructorCallback(cl_context, Option<unsafe extern "C" fn(cl_context, *mut c_void)>, *mut c_void) ->
        cl_int;
    clCreateCommandQueueWithProperties(cl_context, cl_device_id, *const cl_queue_properties, *mut cl_int) ->
        cl_command_queue;
    clRetainCommandQueue(cl_command_queue) -> cl_int;
    clReleaseCommandQueue(cl_command_queue) -> cl_int;
    clGetCommandQueueInfo(cl_command_queue, cl_command_queue_info, usize, *mut c_void, *mut usize) -> cl_int;
    clCreateBuffer(cl_context, cl_mem_flags, usize, *mut c_void, *mut cl_int) -> cl_mem;
    clCreateSubBuffer(cl_mem, cl_mem_flags, cl_buffer_create_type, *const c_void, *mut cl_int) -> cl_mem;
    clCreateImage(cl_context, cl_mem_flags, *const cl_image_format, *const cl_image_desc, *mut c_void, *mut cl_int) ->
        cl_mem;
    clCreatePipe(cl_context, cl_mem_flags, cl_uint, cl_uint, *const cl_pipe_properties, *mut cl_int) -> cl_mem;
    clCreateBufferWithProperties(cl_context, *const cl_mem_properties, cl_mem_flags, usize, *mut c_void, *mut cl_int) ->
        cl_mem;
    clCreateImageWithProperties(cl_context, *const cl_mem_properties, cl_mem_flags, *const cl_image_format, *const
        cl_image_desc, *mut c_void, *mut cl_int) -> cl_mem;
    clRetainMemObject(cl_mem) -> cl_int;
    clReleaseMemObject(cl_mem) -> cl_int;
    clGetSupportedImageFormats(cl_context, cl_mem_flags, cl_mem_object_type, cl_uint, *mut cl_image_format, *mut
        cl_uint) -> cl_int;
    clGetMemObjectInfo(cl_mem, cl_mem_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetImageInfo(cl_mem, cl_image_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetPipeInfo(cl_mem, cl_pipe_info, usize, *mut c_void, *mut usize) -> cl_int;
    clSetMemObjectDestructorCallback(cl_mem, Option<unsafe extern "C" fn(cl_mem, *mut c_void)>, *mut c_void) -> cl_int;
    clSVMAlloc(cl_context, cl_svm_mem_flags, usize, cl_uint) -> *mut c_void;
    clSVMFree(cl_context, *mut c_void);
    clCreateSamplerWithProperties(cl_context, *const cl_sampler_properties, *mut cl_int) -> cl_sampler;
    clRetainSampler(cl_sampler) -> cl_int;
    clReleaseSampler(cl_sampler) -> cl_int;
    clGetSamplerInfo(cl_sampler, cl_sampler_info, usize, *mut c_void, *mut usize) -> cl_int;
    clCreateProgramWithSource(cl_context, cl_uint, *const *const c_char, *const usize, *mut cl_int) -> cl_program;
    clCreateProgramWithBinary(cl_context, cl_uint, *const cl_device_id, *const usize, *const *const c_uchar, *mut
        cl_int, *mut cl_int) -> cl_program;
    clCreateProgramWithBuiltInKernels(cl_context, cl_uint, *const cl_device_id, *const c_char, *mut cl_int) ->
        cl_program;
    clCreateProgramWithIL(cl_context, *const c_void, usize, *mut cl_int) -> cl_program;
    clRetainProgram(cl_program) -> cl_int;
    clReleaseProgram(cl_program) -> cl_int;
    clBuildProgram(cl_program, cl_uint, *const cl_device_id, *const c_char, Option<unsafe extern "C" fn(cl_program, *mut
        c_void)>, *mut c_void) -> cl_int;
    clCompileProgram(cl_program, cl_uint, *const cl_device_id, *const c_char, cl_uint, *const cl_program, *const *const
        c_char, Option<unsafe extern "C" fn(cl_program, *mut c_void)>, *mut c_void) -> cl_int;
    clLinkProgram(cl_context, cl_uint, *const cl_device_id, *const c_char, cl_uint, *const cl_program, Option<unsafe
        extern "C" fn(cl_program, *mut c_void)>, *mut c_void, *mut cl_int) -> cl_program;
    clSetProgramReleaseCallback(cl_program, Option<unsafe extern "C" fn(cl_program, *mut c_void)>, *mut c_void) ->
        cl_int;
    clSetProgramSpecializationConstant(cl_program, cl_uint, usize, *const c_void) -> cl_int;
    clUnloadPlatformCompiler(cl_platform_id) -> cl_int;
    clGetProgramInfo(cl_program, cl_program_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetProgramBuildInfo(cl_program, cl_device_id, cl_program_build_info, usize, *mut c_void, *mut usize) -> cl_int;
    clCreateKernel(cl_program, *const c_char, *mut cl_int) -> cl_kernel;
    clCreateKernelsInProgram(cl_program, cl_uint, *mut cl_kernel, *mut cl_uint) -> cl_int;
    clCloneKernel(cl_kernel, *mut cl_int) -> cl_kernel;
    clRetainKernel(cl_kernel) -> cl_int;
    clReleaseKernel(cl_kernel) -> cl_int;
    clSetKernelArg(cl_kernel, cl_uint, usize, *const c_void) -> cl_int;
    clSetKernelArgSVMPointer(cl_kernel, cl_uint, *const c_void) -> cl_int;
    clSetKernelExecInfo(cl_kernel, cl_kernel_exec_info, usize, *const c_void) -> cl_int;
    clGetKernelInfo(cl_kernel, cl_kernel_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetKernelArgInfo(cl_kernel, cl_uint, cl_kernel_arg_info, usize, *mut c_void, *mut usize) -> cl_int;
    clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info, usize, *mut c_void, *mut usize) ->
        cl_int;
    clGetKernelSubGroupInfo(cl_kernel, cl_device_id, cl_kernel_sub_group_info, usize, *const c_void, usize, *mut c_void,
        *mut usize) -> cl_int;
    clWaitForEvents(cl_uint, *const cl_event) -> cl_int;
    clGetEventInfo(cl_event, cl_event_info, usize, *mut c_void, *mut usize) -> cl_int;
    clCreateUserEvent(cl_context, *mut cl_int) -> cl_event;
    clRetainEvent(cl_event) -> cl_int;
    clReleaseEvent(cl_event) -> cl_int;
    clSetUserEventStatus(cl_event, cl_int) -> cl_int;
    clSetEventCallback(cl_event, cl_int, Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>, *mut c_void) ->
        cl_int;
    clGetEventProfilingInfo(cl_event, cl_profiling_info, usize, *mut c_void, *mut usize) -> cl_int;
    clFlush(cl_command_queue) -> cl_int;
    clFinish(cl_command_queue) -> cl_int;
    clEnqueueReadBuffer(cl_command_queue, cl_mem, cl_bool, usize, usize, *mut c_void, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueReadBufferRect(cl_command_queue, cl_mem, cl_bool, *const usize, *const usize, *const usize, usize, usize,
        usize, usize, *mut c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueWriteBuffer(cl_command_queue, cl_mem, cl_bool, usize, usize, *const c_void, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueWriteBufferRect(cl_command_queue, cl_mem, cl_bool, *const usize, *const usize, *const usize, usize, usize,
        usize, usize, *const c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueFillBuffer(cl_command_queue, cl_mem, *const c_void, usize, usize, usize, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueCopyBuffer(cl_command_queue, cl_mem, cl_mem, usize, usize, usize, cl_uint, *const cl_event, *mut cl_event)
        -> cl_int;
    clEnqueueCopyBufferRect(cl_command_queue, cl_mem, cl_mem, *const usize, *const usize, *const usize, usize, usize,
        usize, usize, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueReadImage(cl_command_queue, cl_mem, cl_bool, *const usize, *const usize, usize, usize, *mut c_void,
        cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueWriteImage(cl_command_queue, cl_mem, cl_bool, *const usize, *const usize, usize, usize, *const c_void,
        cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueFillImage(cl_command_queue, cl_mem, *const c_void, *const usize, *const usize, cl_uint, *const cl_event,
        *mut cl_event) -> cl_int;
    clEnqueueCopyImage(cl_command_queue, cl_mem, cl_mem, *const usize, *const usize, *const usize, cl_uint, *const
        cl_event, *mut cl_event) -> cl_int;
    clEnqueueCopyImageToBuffer(cl_command_queue, cl_mem, cl_mem, *const usize, *const usize, usize, cl_uint, *const
        cl_event, *mut cl_event) -> cl_int;
    clEnqueueCopyBufferToImage(cl_command_queue, cl_mem, cl_mem, usize, *const usize, *const usize, cl_uint, *const
        cl_event, *mut cl_event) -> cl_int;
    clEnqueueMapBuffer(cl_command_queue, cl_mem, cl_bool, cl_map_flags, usize, usize, cl_uint, *const cl_event, *mut
        cl_event, *mut cl_int) -> *mut c_void;
    clEnqueueMapImage(cl_command_queue, cl_mem, cl_bool, cl_map_flags, *const usize, *const usize, *mut usize, *mut
        usize, cl_uint, *const cl_event, *mut cl_event, *mut cl_int) -> *mut c_void;
    clEnqueueUnmapMemObject(cl_command_queue, cl_mem, *mut c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueMigrateMemObjects(cl_command_queue, cl_uint, *const cl_mem, cl_mem_migration_flags, cl_uint, *const
        cl_event, *mut cl_event) -> cl_int;
    clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, *const usize, *const usize, *const usize, cl_uint,
        *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueNativeKernel(cl_command_queue, Option<unsafe extern "C" fn(*mut c_void)>, *mut c_void, usize, cl_uint,
        *const cl_mem, *const *const c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueSVMFree(cl_command_queue, cl_uint, *const *const c_void, Option<unsafe extern "C" fn(cl_command_queue,
        cl_uint, *mut *mut c_void, *mut c_void)>, *mut c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueSVMMemcpy(cl_command_queue, cl_bool, *mut c_void, *const c_void, usize, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueSVMMemFill(cl_command_queue, *mut c_void, *const c_void, usize, usize, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueSVMMap(cl_command_queue, cl_bool, cl_map_flags, *mut c_void, usize, cl_uint, *const cl_event, *mut
        cl_event) -> cl_int;
    clEnqueueSVMUnmap(cl_command_queue, *mut c_void, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clEnqueueSVMMigrateMem(cl_command_queue, cl_uint, *const *const c_void, *const usize, cl_mem_migration_flags,
        cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    clGetExtensionFunctionAddressForPlatform(cl_platform_id, *const c_char) -> *mut c_void;
    clCreateImage2D(cl_context, cl_mem_flags, *mut cl_image_format, usize, usize, usize, *mut c_void, *mut cl_int) ->
        cl_mem;
    clCreateImage3D(cl_context, cl_mem_flags, *mut cl_image_format, usize, usize, usize, usize, usize, *mut c_void, *mut
        cl_int) -> cl_mem;
    clEnqueueMarker(cl_command_queue, *mut cl_event) -> cl_int;
    clEnqueueWaitForEvents(cl_command_queue, cl_uint, *mut cl_event) -> cl_int;
    clEnqueueBarrier(cl_command_queue) -> cl_int;
    clUnloadCompiler() -> cl_int;
    clGetExtensionFunctionAddress(*const c_char);
    clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties, *mut cl_int) -> cl_command_queue;
    clCreateSampler(cl_context, cl_bool, cl_addressing_mode, cl_filter_mode, *mut cl_int) -> cl_sampler;
    clEnqueueTask(cl_command_queue, cl_kernel, cl_uint, *const cl_event, *mut cl_event) -> cl_int;
}
