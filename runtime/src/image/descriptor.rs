//! An image as kernels see it. `builtins/library/image/image.h` declares the same structures and takes the key apart.

use std::array;
use std::sync::LazyLock;

use clift_device::LARGEST_IMAGE;

use super::format::{self, Format};
use super::shape::{ImageType, MipLevel};

pub(crate) const MOST_LEVELS: usize = LARGEST_IMAGE.ilog2() as usize + 1;

static FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| array::from_fn(|i| format::from_srgb(i as f64 / 255.0) as f32));

#[derive(Default)]
#[repr(C)]
struct KernelLevel {
    pixels: u64,
    /// Along y and z, in pixels.
    pitch: [u64; 2],
    size: [u32; 3],
}

#[repr(C)]
pub(crate) struct Descriptor {
    /// All that code is specialized on.
    pub key: u64,
    from_srgb: &'static [f32; 256],
    channel_order: u32,
    channel_type: u32,
    level_count: u32,
    levels: [KernelLevel; MOST_LEVELS],
}

impl Descriptor {
    pub fn new(ty: ImageType, format: &Format, levels: &[MipLevel], address: usize) -> Self {
        let kernel_level = |level: &MipLevel| KernelLevel {
            pixels: (address + level.offset) as u64,
            pitch: [1, 2].map(|axis| (level.pitch[axis] / format.pixel_size) as u64),
            size: level.size.map(|size| size as u32),
        };
        Self {
            key: key(ty, format, levels[0].end > i32::MAX as usize),
            from_srgb: &FROM_SRGB,
            channel_order: format.order,
            channel_type: format.data_type,
            level_count: levels.len() as u32,
            levels: array::from_fn(|index| levels.get(index).map(kernel_level).unwrap_or_default()),
        }
    }
}

fn key(ty: ImageType, format: &Format, is_large: bool) -> u64 {
    // Values and their widths, from the lowest bit up.
    let fields = format.fields.iter().flat_map(|field| [(field.offset, 7), (field.width, 6)]);
    let rest = [
        (format.pixel_size.ilog2(), 3),
        (format.encoding as u32, 3),
        (ty.dimensions as u32, 2),
        (ty.is_array.into(), 1),
        (is_large.into(), 1),
    ];
    fields.chain(rest).rev().fold(0, |key, (value, width)| key << width | u64::from(value))
}
