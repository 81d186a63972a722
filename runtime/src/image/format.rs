//! Image formats, each described as data: where its components lie in a pixel, and how they are encoded.

// Khronos spells some channel orders in mixed case.
#![allow(non_upper_case_globals)]

use clift_abi::image::Encoding;
use half::f16;
use opencl_sys::*;

use crate::{Result, ensure, error};

/// A component's bits in a little-endian pixel. One that is not stored has no width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ComponentBits {
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
    pub pixel_size: usize,
    pub(super) encoding: Encoding,
    /// Red, green, blue and alpha.
    pub(super) fields: [ComponentBits; 4],
}

/// These two belong to `cl_khr_gl_depth_images`, and `opencl-sys` lacks them.
const CL_DEPTH_STENCIL: cl_channel_order = 0x10BE;
const CL_UNORM_INT24: cl_channel_type = 0x10DF;

const ALPHA: usize = 3;
const ORDERS: std::ops::RangeInclusive<cl_channel_order> = CL_R..=CL_ABGR;

fn data_types() -> impl Iterator<Item = cl_channel_type> {
    (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).chain([CL_UNORM_INT_2_101010_EXT])
}

/// The encoding and width of a type that gives each channel a number of its own.
fn channel(data_type: cl_channel_type) -> Option<(Encoding, u32)> {
    use Encoding::*;
    Some(match data_type {
        CL_SNORM_INT8 => (Snorm, 8),
        CL_SNORM_INT16 => (Snorm, 16),
        CL_UNORM_INT8 => (Unorm, 8),
        CL_UNORM_INT16 => (Unorm, 16),
        CL_SIGNED_INT8 => (Sint, 8),
        CL_SIGNED_INT16 => (Sint, 16),
        CL_SIGNED_INT32 => (Sint, 32),
        CL_UNSIGNED_INT8 => (Uint, 8),
        CL_UNSIGNED_INT16 => (Uint, 16),
        CL_UNSIGNED_INT32 => (Uint, 32),
        CL_HALF_FLOAT => (Half, 16),
        CL_FLOAT => (Float, 32),
        _ => return None,
    })
}

/// The components that each channel holds, in the order of memory, if this order comes with such channels.
fn channels(order: cl_channel_order, encoding: Encoding, width: u32) -> Option<&'static [&'static str]> {
    use Encoding::*;
    Some(match (order, encoding, width) {
        (CL_R, ..) | (CL_DEPTH, Unorm, 16) | (CL_DEPTH, Float, _) => &["r"],
        (CL_A, ..) => &["a"],
        (CL_RG, ..) => &["r", "g"],
        (CL_RA, ..) => &["r", "a"],
        (CL_RGBA, ..) | (CL_sRGBA, Unorm, 8) => &["r", "g", "b", "a"],
        (CL_BGRA, _, 8) | (CL_sBGRA, Unorm, 8) => &["b", "g", "r", "a"],
        (CL_ARGB, _, 8) => &["a", "r", "g", "b"],
        (CL_ABGR, _, 8) => &["a", "b", "g", "r"],
        (CL_INTENSITY, Unorm | Snorm | Half | Float, _) => &["rgba"],
        (CL_LUMINANCE, Unorm | Snorm | Half | Float, _) => &["rgb"],
        _ => return None,
    })
}

/// The pixel size, and the offset and width of each component, of a type that packs them into one number.
fn packing(order: cl_channel_order, data_type: cl_channel_type) -> Option<(usize, [(u32, u32); 4])> {
    Some(match (order, data_type) {
        (CL_RGB, CL_UNORM_SHORT_565) => (2, [(11, 5), (5, 6), (0, 5), (0, 0)]),
        (CL_RGB, CL_UNORM_SHORT_555) => (2, [(10, 5), (5, 5), (0, 5), (0, 0)]),
        (CL_RGB, CL_UNORM_INT_101010) => (4, [(20, 10), (10, 10), (0, 10), (0, 0)]),
        (CL_RGBA, CL_UNORM_INT_101010_2) => (4, [(22, 10), (12, 10), (2, 10), (0, 2)]),
        (CL_ABGR, CL_UNORM_INT_2_101010_EXT) => (4, [(0, 10), (10, 10), (20, 10), (30, 2)]),
        _ => return None,
    })
}

impl Format {
    pub fn parse(format: &cl_image_format) -> Result<Self> {
        let (order, data_type) = (format.image_channel_order, format.image_channel_data_type);
        let suits = match data_type {
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010 => matches!(order, CL_RGB | CL_RGBx),
            CL_UNORM_INT_101010_2 => order == CL_RGBA,
            CL_UNORM_INT_2_101010_EXT => order == CL_ABGR,
            _ => order != CL_RGB,
        };
        let name = format_args!("channel order {order:#x} with data type {data_type:#x}");
        let valid = ORDERS.contains(&order) && data_types().any(|known| known == data_type) && suits;
        ensure!(valid, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{name} is no image format");
        Self::describe(order, data_type).ok_or_else(|| error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{name} is not supported"))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.flat_map(|order| data_types().filter_map(move |data_type| Self::describe(order, data_type)))
    }

    /// Only OpenGL has formats with a stencil, whose bits kernels do not see.
    pub(crate) fn of_graphics_object(order: cl_channel_order, data_type: cl_channel_type) -> Self {
        let (pixel_size, encoding, depth) = match (order, data_type) {
            (CL_DEPTH_STENCIL, CL_UNORM_INT24) => (4, Encoding::Unorm, ComponentBits { offset: 8, width: 24 }),
            (CL_DEPTH_STENCIL, _) => (8, Encoding::Float, ComponentBits { offset: 0, width: 32 }),
            _ => return Self::describe(order, data_type).expect("OpenGL's other formats are ordinary ones"),
        };
        let absent = ComponentBits::default();
        Self { order, data_type, pixel_size, encoding, fields: [depth, absent, absent, absent] }
    }

    pub(crate) fn has_depth(&self) -> bool {
        self.order == CL_DEPTH || self.has_stencil()
    }

    pub(crate) fn has_stencil(&self) -> bool {
        self.order == CL_DEPTH_STENCIL
    }

    fn describe(order: cl_channel_order, data_type: cl_channel_type) -> Option<Self> {
        if let Some((pixel_size, fields)) = packing(order, data_type) {
            let fields = fields.map(|(offset, width)| ComponentBits { offset, width });
            return Some(Self { order, data_type, pixel_size, encoding: Encoding::Unorm, fields });
        }
        let (encoding, width) = channel(data_type)?;
        let channels = channels(order, encoding, width)?;
        let fields = ['r', 'g', 'b', 'a'].map(|component| {
            let index = channels.iter().position(|channel| channel.contains(component));
            index.map_or_else(ComponentBits::default, |index| ComponentBits { offset: index as u32 * width, width })
        });
        let encoding = if order == CL_sRGBA || order == CL_sBGRA { Encoding::Srgb } else { encoding };
        Some(Self { order, data_type, pixel_size: channels.len() * width as usize / 8, encoding, fields })
    }

    pub fn raw(&self) -> cl_image_format {
        cl_image_format { image_channel_order: self.order, image_channel_data_type: self.data_type }
    }

    /// Whether an image of this format may share the pixels of one of `parent`.
    pub(crate) fn can_view(&self, parent: &Self) -> bool {
        self.data_type == parent.data_type && self.fields == parent.fields && !parent.has_stencil()
    }

    /// How many 32-bit numbers a fill colour has.
    pub fn color_length(&self) -> usize {
        if self.order == CL_DEPTH { 1 } else { 4 }
    }

    /// The bytes that a kernel's `write_image` stores for a colour, which is given as bits.
    pub(crate) fn pack(&self, color: impl Iterator<Item = u32>) -> Vec<u8> {
        let mut pixel = 0u128;
        for (component, (&field, value)) in self.fields.iter().zip(color).enumerate() {
            let follows_red = component > 0 && field == self.fields[0];
            if field.width > 0 && !follows_red {
                let bits = self.encode(component, value) & (u32::MAX >> (32 - field.width));
                pixel |= u128::from(bits) << field.offset;
            }
        }
        pixel.to_le_bytes()[..self.pixel_size].to_vec()
    }

    fn encode(&self, component: usize, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - self.fields[component].width);
        let signed_max = (unsigned_max / 2) as i32;
        let saturate = |value: i32| value.clamp(!signed_max, signed_max) as u32;
        let value = f32::from_bits(bits);
        match self.encoding {
            Encoding::Float => bits,
            Encoding::Half => f16::from_f32(value).to_bits().into(),
            Encoding::Uint => bits.min(unsigned_max),
            Encoding::Sint => saturate(bits as i32),
            Encoding::Snorm => saturate((value * signed_max as f32).round_ties_even() as i32),
            Encoding::Srgb if component != ALPHA => (to_srgb(value.clamp(0.0, 1.0).into()) * 255.0).round() as u32,
            Encoding::Unorm | Encoding::Srgb => (value.clamp(0.0, 1.0) * unsigned_max as f32).round_ties_even() as u32,
        }
    }
}

fn to_srgb(linear: f64) -> f64 {
    if linear < 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub(super) fn from_srgb(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}
