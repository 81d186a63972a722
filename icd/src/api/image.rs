//! Making images, and the queries about them.

use clift_device::{CoreFeature, Description, Extension, ImageFormat};
use clift_runtime::image::{self, Format, ImageDesc, ImageType};
use clift_runtime::memory::ImageRequest;
use clift_runtime::storage::MemFlags;
use clift_runtime::{Error, allocate};

use super::context;
use super::memory_properties::MemoryProperties;
use crate::boundary::StandsFor;
use crate::prelude::*;

/// `cl_image_desc`, with a handle for its memory object.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Desc {
    pub description: ImageDesc,
    parent: Handle<Memory>,
}

const _: () = assert!(size_of::<Desc>() == size_of::<cl_image_desc>());

#[expect(unsafe_code)]
// SAFETY: it has the same fields in the same order, and all are numbers.
unsafe impl StandsFor<cl_image_desc> for Desc {}

/// # Safety
/// `host` is null or has the pixels that `format` and `desc` describe. It stays if `flags` ask us to use it.
#[expect(unsafe_code)]
unsafe fn new(
    context: Arc<Context>,
    properties: MemoryProperties,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: Option<Desc>,
    host: Address,
) -> Result<Arc<Memory>> {
    context.require(CoreFeature::Images)?;
    let flags = context.parse_flags(flags)?;
    let format = format.get().ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
    let format = Format::parse(&format)?;
    let Desc { description, parent } = desc.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?;
    let has_parent = !parent.is_null();
    let parent = parent.try_get();
    ensure!(has_parent == parent.is_some(), CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is not a live memory object");
    check_offered(&context, flags, &format, &description, parent.as_deref())?;
    properties.create(flags, host.get(), |properties, import| {
        let request = ImageRequest { flags, properties, format, desc: description, parent, host: host.get(), import };
        // SAFETY: the caller's promise is the same.
        unsafe { allocate::image(context, request) }
    })
}

#[expect(unsafe_code)]
pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: In<Desc>,
    host: Address,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImage", context, status, || {
        let context = context::alive(context)?;
        // SAFETY: the host describes its pixels with these arguments.
        unsafe { new(context, MemoryProperties::default(), flags, format, desc.get(), host) }
    })
}

#[expect(unsafe_code)]
pub fn create_with_properties(
    context: Handle<Context>,
    properties: UnknownLength<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: In<Desc>,
    host: Address,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImageWithProperties", context, status, || {
        let context = context::alive(context)?;
        let properties = MemoryProperties::read(properties, &context, false)?;
        // SAFETY: the host describes its pixels with these arguments.
        unsafe { new(context, properties, flags, format, desc.get(), host) }
    })
}

/// The calls of OpenCL 1.1 have no descriptor, and report a bad pitch as a bad size.
///
/// # Safety
/// As for [`new`].
#[expect(unsafe_code)]
unsafe fn new_without_desc(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: ImageDesc,
    host: Address,
) -> Result<Arc<Memory>> {
    let desc = Desc { description, ..Default::default() };
    // SAFETY: the caller's promise is the same.
    unsafe { new(context, MemoryProperties::default(), flags, format, Some(desc), host) }.map_err(|error| {
        match error.code {
            CL_INVALID_IMAGE_DESCRIPTOR => Error { code: CL_INVALID_IMAGE_SIZE, ..error },
            _ => error,
        }
    })
}

#[expect(unsafe_code)]
pub fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Address,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImage2D", context, status, || {
        let shape = ImageDesc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            size: [width, height, 1],
            pitches: [row_pitch, 0],
            ..Default::default()
        };
        // SAFETY: the host describes its pixels with these arguments.
        unsafe { new_without_desc(context::alive(context)?, flags, format, shape, host) }
    })
}

#[expect(unsafe_code)]
pub fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Address,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateImage3D", context, status, || {
        let context = context::alive(context)?;
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, not 2 or more");
        let shape = ImageDesc {
            image_type: CL_MEM_OBJECT_IMAGE3D,
            size: [width, height, depth],
            pitches: [row_pitch, slice_pitch],
            ..Default::default()
        };
        // SAFETY: the host describes its pixels with these arguments.
        unsafe { new_without_desc(context, flags, format, shape, host) }
    })
}

/// Refuses an image that Clift can make, but that the device's description does not offer.
fn check_offered(
    context: &Context,
    flags: MemFlags,
    format: &Format,
    desc: &ImageDesc,
    parent: Option<&Memory>,
) -> Result<()> {
    // An image that kernels may both read and write is still of use if its format can only be read.
    let access = flags.bits() & CL_MEM_WRITE_ONLY;
    ensure!(
        offers(context, access, desc.image_type, format),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "the device has no such image in the format {}",
        ImageFormat { order: format.order, data_type: format.data_type }
    );
    if desc.num_mip_levels > 1 {
        context.require_extension(Extension::MipmapImage, CL_INVALID_IMAGE_DESCRIPTOR)?;
    }
    match (desc.image_type, parent.map(Memory::object_type)) {
        (CL_MEM_OBJECT_IMAGE1D_BUFFER, _) => Ok(()),
        (CL_MEM_OBJECT_IMAGE2D, Some(CL_MEM_OBJECT_BUFFER)) => {
            context.require_extension(Extension::Image2dFromBuffer, CL_INVALID_OPERATION)
        }
        (_, Some(CL_MEM_OBJECT_BUFFER)) => {
            context.require_extension(Extension::ImageFromBuffer, CL_INVALID_IMAGE_DESCRIPTOR)
        }
        _ => Ok(()),
    }
}

/// Whether the context's devices list a format for this kind of access and this type of image.
fn offers(context: &Context, flags: cl_mem_flags, image_type: cl_mem_object_type, format: &Format) -> bool {
    let Description { features, image_formats, .. } = context.description();
    let listed = ImageFormat { order: format.order, data_type: format.data_type };
    let is_written = flags & (CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE | CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    let can_be_written = (image_type != CL_MEM_OBJECT_IMAGE3D || features.has_extension(Extension::Image3dWrites))
        && (![CL_sRGBA, CL_sBGRA].contains(&format.order) || features.has_extension(Extension::SrgbImageWrites));
    features.has(CoreFeature::Images)
        && image_formats.as_ref().is_none_or(|formats| formats.contains(&listed))
        && (!is_written || can_be_written)
        && (flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 || features.has(CoreFeature::ReadWriteImages))
        && (format.order != CL_DEPTH || features.has_extension(Extension::DepthImages))
        && (format.data_type != CL_UNORM_INT_2_101010_EXT || features.has_extension(Extension::ImageUnormInt2101010))
}

pub fn supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    code: cl_mem_object_type,
    formats: OutArray<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clGetSupportedImageFormats", context, || {
        let context = context.get()?;
        context.parse_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let ty = ImageType::parse(code, CL_INVALID_VALUE)?;
        let has_room = formats.room() > 0 || formats.is_null();
        ensure!(has_room, CL_INVALID_VALUE, "num_entries is zero, but image_formats is given");
        let supported =
            || Format::all().filter(|format| image::supports(ty, format) && offers(&context, flags, code, format));
        formats.set_each(supported().map(|format| format.raw()));
        count.set(supported().count() as cl_uint);
        Ok(())
    })
}

pub fn info(handle: Handle<Memory>, name: cl_image_info, reply: Reply) -> cl_int {
    boundary::call("clGetImageInfo", handle, || {
        let memory = handle.get()?;
        let image = memory.image("image")?;
        let ty = image.ty;
        let level = image.first_level();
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
            CL_IMAGE_NUM_SAMPLES => reply.value::<cl_uint>(image.num_samples),
            _ => reply.unknown(name),
        }
    })
}

/// A device without images answers zero to each of these.
pub fn device_info(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { features, limits, .. } = description;
    let images = reply.zero_unless(features.has(CoreFeature::Images));
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => images.value::<cl_bool>(CL_TRUE),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => images.value::<cl_uint>(limits.read_image_arguments),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => images.value::<cl_uint>(limits.write_image_arguments),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => reply
            .zero_unless(features.has(CoreFeature::ReadWriteImages))
            .value::<cl_uint>(limits.read_write_image_arguments),
        CL_DEVICE_MAX_SAMPLERS => images.value::<cl_uint>(limits.sampler_arguments),
        // Both count pixels.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            reply.zero_unless(features.has_extension(Extension::Image2dFromBuffer)).value::<cl_uint>(1)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => images.value::<usize>(limits.image_2d),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => images.value::<usize>(limits.image_3d),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => images.value::<usize>(limits.image_buffer),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => images.value::<usize>(limits.image_layers),
        _ => return None,
    })
}
