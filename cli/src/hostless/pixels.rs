//! The formats of a capture's images, and where their pixels lie among its bytes.

use std::ops::Range;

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

/// A box of pixels that one command can move.
pub struct Block {
    /// The mipmap level follows the image's last axis.
    pub origin: [usize; 4],
    pub region: [usize; 3],
    pub bytes: Range<usize>,
}

/// The pixels that a run of an image's bytes touches, as whole levels and parts of rows.
pub fn blocks(image: &Image, run: Range<usize>) -> Result<Vec<Block>> {
    let pixel = format_of(image)?.1.size();
    let (first, end) = (run.start / pixel, run.end.div_ceil(pixel));
    let mut blocks = Vec::new();
    let mut level_start = 0;
    for (level, size) in image.levels().enumerate() {
        let size @ [width, height, depth] = size.map(|length| length as usize);
        let count = width * height * depth;
        let [mut at, stop] = [first, end].map(|index| index.saturating_sub(level_start).min(count));
        while at < stop {
            let region = if stop - at == count { size } else { [(width - at % width).min(stop - at), 1, 1] };
            let mut origin = [at % width, at / width % height, at / width / height, 0];
            origin[image.image_type.axes()] = level;
            let next = at + region.iter().product::<usize>();
            blocks.push(Block { origin, region, bytes: (level_start + at) * pixel..(level_start + next) * pixel });
            at = next;
        }
        level_start += count;
    }
    Ok(blocks)
}
