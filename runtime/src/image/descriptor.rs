//! Describes an image to kernels, in the records of `clift_abi::image`.

use std::array;
use std::ops::Deref;
use std::sync::LazyLock;

pub(crate) use clift_abi::image::MOST_LEVELS;
use clift_abi::image::*;
use clift_abi::{ConstantPointer, GlobalPointer};

use super::format::{self, Format};
use super::shape::{ImageType, MipLevel};

static FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| array::from_fn(|i| format::from_srgb(i as f64 / 255.0) as f32));

/// An image as kernels see it while its pixels are at one address.
#[repr(transparent)]
pub(crate) struct Descriptor(ImageDescriptor);

impl Descriptor {
    pub fn new(ty: ImageType, format: &Format, levels: &[MipLevel], address: usize) -> Self {
        let describe = |level: &MipLevel| ImageLevel {
            pixels: GlobalPointer::from_address((address + level.offset) as u64),
            pitch_y: (level.pitch[1] / format.pixel_size) as u64,
            pitch_z: (level.pitch[2] / format.pixel_size) as u64,
            size: level.size.map(|size| size as i32),
        };
        Self(ImageDescriptor {
            key: key(ty, format, levels[0].end > i32::MAX as usize),
            from_srgb: ConstantPointer::new(FROM_SRGB.as_ptr()),
            channel_order: format.order as i32,
            channel_type: format.data_type as i32,
            level_count: levels.len() as i32,
            levels: array::from_fn(|index| levels.get(index).map(describe).unwrap_or_default()),
        })
    }
}

impl Deref for Descriptor {
    type Target = ImageDescriptor;

    fn deref(&self) -> &ImageDescriptor {
        &self.0
    }
}

fn key(ty: ImageType, format: &Format, is_large: bool) -> u64 {
    let mut key = KEY_PIXEL_SIZE.place(format.pixel_size.ilog2().into())
        | KEY_ENCODING.place(format.encoding as u64)
        | KEY_DIMENSIONS.place(ty.dimensions as u64)
        | KEY_IS_ARRAY.place(ty.is_array.into())
        | KEY_IS_LARGE.place(is_large.into());
    for (component, field) in (0..).zip(format.fields) {
        let pair = KEY_COMPONENT_OFFSET.place(field.offset.into()) | KEY_COMPONENT_BITS.place(field.width.into());
        key |= pair << (component * KEY_COMPONENT_STRIDE);
    }
    key
}
