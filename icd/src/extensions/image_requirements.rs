//! `cl_ext_image_requirements_info`.

use clift_device::{Extension, Limits};
use clift_runtime::image::{Format, ImageDesc, ImageType, MipLevel};

use crate::api::image::Desc;
use crate::api::memory_properties::MemoryProperties;
use crate::prelude::*;

const INVALID_DESC: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;

pub fn info(
    context: Handle<Context>,
    properties: UnknownLength<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    desc: In<Desc>,
    name: cl_image_requirements_info_ext,
    reply: Reply,
) -> cl_int {
    boundary::call("clGetImageRequirementsInfoEXT", context, || {
        let context = context.get()?;
        MemoryProperties::read(properties, &context, false)?;
        context.parse_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let format = format.get().map(|format| Format::parse(&format)).transpose();
        let format = format.map_err(|error| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{error}"))?;
        let (desc, limits) = (desc.get().map(|desc| desc.description), context.limits());

        // Any size is aligned to a pixel, and without a format to the largest one.
        let alignment = || {
            desc.iter().try_for_each(|desc| checked_shape(desc, limits).map(drop))?;
            let largest = || Format::all().map(|format| format.pixel_size).max();
            reply.each(format.map(|format| format.pixel_size).or_else(largest))
        };
        match name {
            CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT | CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT => {
                alignment()
            }
            CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT
                if context.features().has_extension(Extension::ImageFromBuffer) =>
            {
                alignment()
            }
            CL_IMAGE_REQUIREMENTS_SIZE_EXT => {
                let Some((format, desc)) = format.zip(desc) else {
                    bail!(CL_INVALID_VALUE, "the size needs both image_format and image_desc")
                };
                let (ty, size) = checked_shape(&desc, limits)?;
                let levels = MipLevel::chain(ty, size, format.pixel_size, desc.pitches, desc.num_mip_levels)?;
                reply.value::<usize>(levels[levels.len() - 1].end())
            }
            CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT..=CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => {
                let axis = (name - CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT) as usize;
                reply.value(least_limit(desc, |ty| (axis < ty.dimensions).then(|| ty.longest_side(limits)))?)
            }
            CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => {
                reply.value(least_limit(desc, |ty| ty.is_array.then_some(limits.image_layers))?)
            }
            _ => reply.unknown(name),
        }
    })
}

fn checked_shape(desc: &ImageDesc, limits: &Limits) -> Result<(ImageType, [usize; 3])> {
    let ty = ImageType::parse(desc.image_type, INVALID_DESC)?;
    Ok((ty, ty.size_in(desc, limits).map_err(|error| error!(INVALID_DESC, "{error}"))?))
}

/// The limit of the descriptor's type. If it names none, this is the least limit of all types that have one.
fn least_limit(desc: Option<ImageDesc>, limit_of: impl Fn(ImageType) -> Option<usize>) -> Result<cl_uint> {
    let codes = match desc.map_or(0, |desc| desc.image_type) {
        0 => CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER,
        code => code..=code,
    };
    let least = codes.filter_map(|code| limit_of(ImageType::parse(code, INVALID_DESC).ok()?)).min();
    least.map(|limit| limit as cl_uint).ok_or_else(|| error!(INVALID_DESC, "image_type has no such axis"))
}
