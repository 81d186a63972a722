//! What messages call each type of command.

use opencl_sys::cl_egl::*;
use opencl_sys::*;

/// The function of the API that enqueues this type of command, for those that touch memory.
pub fn function_name(kind: cl_command_type) -> &'static str {
    match kind {
        CL_COMMAND_NDRANGE_KERNEL => "clEnqueueNDRangeKernel",
        CL_COMMAND_TASK => "clEnqueueTask",
        CL_COMMAND_NATIVE_KERNEL => "clEnqueueNativeKernel",
        CL_COMMAND_READ_BUFFER => "clEnqueueReadBuffer",
        CL_COMMAND_WRITE_BUFFER => "clEnqueueWriteBuffer",
        CL_COMMAND_COPY_BUFFER => "clEnqueueCopyBuffer",
        CL_COMMAND_FILL_BUFFER => "clEnqueueFillBuffer",
        CL_COMMAND_READ_BUFFER_RECT => "clEnqueueReadBufferRect",
        CL_COMMAND_WRITE_BUFFER_RECT => "clEnqueueWriteBufferRect",
        CL_COMMAND_COPY_BUFFER_RECT => "clEnqueueCopyBufferRect",
        CL_COMMAND_READ_IMAGE => "clEnqueueReadImage",
        CL_COMMAND_WRITE_IMAGE => "clEnqueueWriteImage",
        CL_COMMAND_COPY_IMAGE => "clEnqueueCopyImage",
        CL_COMMAND_FILL_IMAGE => "clEnqueueFillImage",
        CL_COMMAND_COPY_IMAGE_TO_BUFFER => "clEnqueueCopyImageToBuffer",
        CL_COMMAND_COPY_BUFFER_TO_IMAGE => "clEnqueueCopyBufferToImage",
        CL_COMMAND_MAP_BUFFER => "clEnqueueMapBuffer",
        CL_COMMAND_MAP_IMAGE => "clEnqueueMapImage",
        CL_COMMAND_UNMAP_MEM_OBJECT => "clEnqueueUnmapMemObject",
        CL_COMMAND_SVM_FREE => "clEnqueueSVMFree",
        CL_COMMAND_SVM_MEMCPY => "clEnqueueSVMMemcpy",
        CL_COMMAND_SVM_MEMFILL => "clEnqueueSVMMemFill",
        CL_COMMAND_SVM_MAP => "clEnqueueSVMMap",
        CL_COMMAND_SVM_UNMAP => "clEnqueueSVMUnmap",
        CL_COMMAND_MEMCPY_INTEL => "clEnqueueMemcpyINTEL",
        CL_COMMAND_MEMFILL_INTEL => "clEnqueueMemFillINTEL",
        CL_COMMAND_COMMAND_BUFFER_KHR => "clEnqueueCommandBufferKHR",
        CL_COMMAND_ACQUIRE_GL_OBJECTS => "clEnqueueAcquireGLObjects",
        CL_COMMAND_RELEASE_GL_OBJECTS => "clEnqueueReleaseGLObjects",
        CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR => "clEnqueueAcquireEGLObjectsKHR",
        CL_COMMAND_RELEASE_EGL_OBJECTS_KHR => "clEnqueueReleaseEGLObjectsKHR",
        CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR => "clEnqueueAcquireExternalMemObjectsKHR",
        CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR => "clEnqueueReleaseExternalMemObjectsKHR",
        _ => "a command",
    }
}
