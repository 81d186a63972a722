//! The formats of a capture's images.

use anyhow::{Context, Result};
use clift_capture::{Image, Scalar, ValueType};
use clift_device::ImageFormat;
use clift_runtime::image::Format;
use opencl_sys::cl_image_format;

/// Each channel type that gives a channel a number of its own, with that number's type, and whether kernels read it
/// as a fraction.
pub const CHANNEL_TYPES: [(&str, Scalar, bool); 12] = [
    ("SNORM_INT8", Scalar::Signed(1), true),
    ("SNORM_INT16", Scalar::Signed(2), true),
    ("UNORM_INT8", Scalar::Unsigned(1), true),
    ("UNORM_INT16", Scalar::Unsigned(2), true),
    ("SIGNED_INT8", Scalar::Signed(1), false),
    ("SIGNED_INT16", Scalar::Signed(2), false),
    ("SIGNED_INT32", Scalar::Signed(4), false),
    ("UNSIGNED_INT8", Scalar::Unsigned(1), false),
    ("UNSIGNED_INT16", Scalar::Unsigned(2), false),
    ("UNSIGNED_INT32", Scalar::Unsigned(4), false),
    ("HALF_FLOAT", Scalar::Float(2), false),
    ("FLOAT", Scalar::Float(4), false),
];

/// Gives an image's format, and the type of one pixel. A pixel of packed channels is one unsigned number.
pub fn format_of(image: &Image) -> Result<(cl_image_format, ValueType)> {
    let Image { channel_order, channel_type, .. } = image;
    let unknown = || format!("{channel_order:?} with {channel_type:?} is no image format that Clift knows");
    let order = ImageFormat::orders().find(|(name, _)| name == channel_order).with_context(unknown)?;
    let data_type = ImageFormat::data_types().find(|(name, _)| name == channel_type).with_context(unknown)?;
    let format = cl_image_format { image_channel_order: order.1, image_channel_data_type: data_type.1 };
    let size = Format::parse(&format).ok().with_context(unknown)?.pixel_size;
    let channel = CHANNEL_TYPES.iter().find(|(name, ..)| name == channel_type);
    let scalar = channel.map_or(Scalar::Unsigned(size), |&(_, scalar, _)| scalar);
    Ok((format, ValueType { scalar, lanes: size / scalar.size() }))
}

/// The bytes of each mipmap level. A size that is too large to count is given as the largest number.
pub fn level_sizes(image: &Image, pixel: ValueType) -> impl Iterator<Item = u64> {
    image.levels().map(move |size| size.into_iter().fold(pixel.size() as u64, u64::saturating_mul))
}
