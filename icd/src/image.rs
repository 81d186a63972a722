//! Images, which the device does not support.

use crate::prelude::*;
pub use crate::sharing::{
    refuse as copy, refuse as copy_from_buffer, refuse as copy_to_buffer, refuse as fill, refuse as info,
    refuse as read, refuse as write, refuse_6 as create,
};

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_IMAGE_SUPPORT => reply.boolean(false),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => reply.value::<cl_uint>(0),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.value::<usize>(0),
        _ => reply.unknown(name),
    }
}

macro_rules! refusals {
    ($($name:ident($($ignored:ident)+))+) => {
        $(pub extern "C" fn $name($($ignored: usize,)+ status: Out<cl_int>) -> usize {
            status.set(CL_INVALID_OPERATION);
            0
        })+
    };
}

refusals! {
    create_with_properties(_a _b _c _d _e _f)
    create_2d(_a _b _c _d _e _f _g)
    create_3d(_a _b _c _d _e _f _g _h _i)
    map(_a _b _c _d _e _f _g _h _i _j _k)
}

pub extern "C" fn supported_formats(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _kind: cl_mem_object_type,
    _room: cl_uint,
    _formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clGetSupportedImageFormats", context, || context.get().map(|_| count.set(0)))
}

pub fn set_argument(_kernel: &Kernel, _index: usize, _image: Handle<Memory>) -> Result<()> {
    bail!(CL_INVALID_MEM_OBJECT, "arg_value is not an image")
}
