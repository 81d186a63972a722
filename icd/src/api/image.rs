//! Making images, and the queries about them.

use clift_device::Limits;
use clift_runtime::image::{self, Format, ImageDesc, ImageType};
use clift_runtime::memory::ImageRequest;
use clift_runtime::storage::MemFlags;
use clift_runtime::{Error, allocate};

use crate::context;
use crate::prelude::*;

/// `cl_image_desc`, with a handle for its memory object.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Desc {
    description: ImageDesc,
    parent: Handle<Memory>,
}

fn new(
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: Option<Desc>,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let flags = MemFlags::parse(flags)?;
    let format = format.get().ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
    let format = Format::parse(&format)?;
    let Desc { description, parent } = desc.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?;
    let (named, parent) = (!parent.is_null(), parent.try_get());
    ensure!(named == parent.is_some(), CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is not a live memory object");
    let request = ImageRequest { flags, properties, format, desc: description, parent, host: host.address() };
    // SAFETY: the host passes null or the image's pixels, and keeps them if it asks us to use them.
    unsafe { allocate::image(context, request) }
}

pub extern "C" fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: In<Desc>,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    let body = || new(context::alive(context)?, Vec::new(), flags, format, desc.get(), host);
    boundary::create("clCreateImage", context, status, body)
}

pub extern "C" fn create_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: In<Desc>,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImageWithProperties", context, status, || {
        let (context, properties) = (context::alive(context)?, properties.properties(CL_INVALID_PROPERTY)?);
        if let Some((name, _)) = properties.pairs().next() {
            bail!(CL_INVALID_PROPERTY, "an image has no property {name:#x}");
        }
        new(context, properties.0, flags, format, desc.get(), host)
    })
}

/// The calls of OpenCL 1.1 have no descriptor, and report a bad pitch as a bad size.
fn new_without_desc(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    (image_type, size, pitches): (cl_mem_object_type, [usize; 3], [usize; 2]),
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let description = ImageDesc { image_type, size, pitches, ..Default::default() };
    let desc = Desc { description, ..Default::default() };
    new(context, Vec::new(), flags, format, Some(desc), host).map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => Error { code: CL_INVALID_IMAGE_SIZE, ..error },
        _ => error,
    })
}

pub extern "C" fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImage2D", context, status, || {
        let shape = (CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
        new_without_desc(context::alive(context)?, flags, format, shape, host)
    })
}

pub extern "C" fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImage3D", context, status, || {
        let context = context::alive(context)?;
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, not 2 or more");
        let shape = (CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
        new_without_desc(context, flags, format, shape, host)
    })
}

pub extern "C" fn supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    code: cl_mem_object_type,
    room: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clGetSupportedImageFormats", context, || {
        context.get()?;
        MemFlags::parse(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let ty = ImageType::parse(code, CL_INVALID_VALUE)?;
        ensure!(room > 0 || formats.is_null(), CL_INVALID_VALUE, "num_entries is zero, but image_formats is given");
        let supported = || Format::all().filter(|format| image::supports(ty, format));
        formats.set_each(supported().take(room as usize).map(|format| format.raw()));
        count.set(supported().count() as cl_uint);
        Ok(())
    })
}

pub extern "C" fn info(
    handle: Handle<Memory>,
    name: cl_image_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetImageInfo", handle, || {
        let (memory, reply) = (handle.get()?, Reply::new(room, value, size));
        let image = memory.image("image")?;
        let (ty, level) = (image.ty, image.first_level());
        let spatial = |axis: usize| if axis < ty.dimensions { level.size[axis] } else { 0 };
        let buffer = memory.parent().map(|(parent, _)| parent).filter(|it| it.object_type() == CL_MEM_OBJECT_BUFFER);
        match name {
            CL_IMAGE_FORMAT => reply.value::<cl_image_format>(image.format.raw()),
            CL_IMAGE_ELEMENT_SIZE => reply.value::<usize>(image.format.pixel_size),
            CL_IMAGE_ROW_PITCH => reply.value::<usize>(level.row_pitch),
            CL_IMAGE_SLICE_PITCH => reply.value::<usize>(level.slice_pitch),
            CL_IMAGE_WIDTH => reply.value::<usize>(spatial(0)),
            CL_IMAGE_HEIGHT => reply.value::<usize>(spatial(1)),
            CL_IMAGE_DEPTH => reply.value::<usize>(spatial(2)),
            CL_IMAGE_ARRAY_SIZE => reply.value::<usize>(if ty.is_array { level.size[ty.dimensions] } else { 0 }),
            CL_IMAGE_BUFFER => reply.value(Handle::of_optional(buffer)),
            CL_IMAGE_NUM_MIP_LEVELS => reply.value::<cl_uint>(image.num_mip_levels),
            CL_IMAGE_NUM_SAMPLES => reply.value::<cl_uint>(0),
            _ => reply.unknown(name),
        }
    })
}

pub fn device_info(limits: &Limits, name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_IMAGE_SUPPORT => reply.boolean(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            reply.value::<cl_uint>(limits.image_arguments)
        }
        CL_DEVICE_MAX_SAMPLERS => reply.value::<cl_uint>(limits.sampler_arguments),
        // Both count pixels.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => reply.value::<cl_uint>(1),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => reply.value::<usize>(limits.image_2d),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => reply.value::<usize>(limits.image_3d),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.value::<usize>(limits.image_buffer),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.value::<usize>(limits.image_layers),
        _ => reply.unknown(name),
    }
}
