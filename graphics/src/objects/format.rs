//! The internal formats that can be shared. Each is transferred in the very bytes that OpenCL's format has.

// Khronos spells one channel order in mixed case.
#![allow(non_upper_case_globals)]

use opencl_sys::*;

use crate::bindings::gl;
use crate::bindings::gl::types::GLenum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The sized internal format.
    pub(super) internal: GLenum,
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

/// Each channel type, with its internal formats for one, two and four channels.
const COLOR: [(cl_channel_type, [GLenum; 3]); 12] = [
    (CL_UNORM_INT8, [gl::R8, gl::RG8, gl::RGBA8]),
    (CL_UNORM_INT16, [gl::R16, gl::RG16, gl::RGBA16]),
    (CL_SNORM_INT8, [gl::R8_SNORM, gl::RG8_SNORM, gl::RGBA8_SNORM]),
    (CL_SNORM_INT16, [gl::R16_SNORM, gl::RG16_SNORM, gl::RGBA16_SNORM]),
    (CL_SIGNED_INT8, [gl::R8I, gl::RG8I, gl::RGBA8I]),
    (CL_SIGNED_INT16, [gl::R16I, gl::RG16I, gl::RGBA16I]),
    (CL_SIGNED_INT32, [gl::R32I, gl::RG32I, gl::RGBA32I]),
    (CL_UNSIGNED_INT8, [gl::R8UI, gl::RG8UI, gl::RGBA8UI]),
    (CL_UNSIGNED_INT16, [gl::R16UI, gl::RG16UI, gl::RGBA16UI]),
    (CL_UNSIGNED_INT32, [gl::R32UI, gl::RG32UI, gl::RGBA32UI]),
    (CL_HALF_FLOAT, [gl::R16F, gl::RG16F, gl::RGBA16F]),
    (CL_FLOAT, [gl::R32F, gl::RG32F, gl::RGBA32F]),
];

const OTHERS: [(GLenum, cl_channel_order, cl_channel_type); 5] = [
    (gl::SRGB8_ALPHA8, CL_sRGBA, CL_UNORM_INT8),
    (gl::DEPTH_COMPONENT16, CL_DEPTH, CL_UNORM_INT16),
    (gl::DEPTH_COMPONENT32F, CL_DEPTH, CL_FLOAT),
    (gl::DEPTH24_STENCIL8, CL_DEPTH_STENCIL, CL_UNORM_INT24),
    (gl::DEPTH32F_STENCIL8, CL_DEPTH_STENCIL, CL_FLOAT),
];

/// `opencl-sys` lacks these two.
const CL_DEPTH_STENCIL: cl_channel_order = 0x10BE;
const CL_UNORM_INT24: cl_channel_type = 0x10DF;

impl Format {
    /// `bits` has the sizes of red, green, blue, alpha and depth, which tell what an unsized format has become.
    pub(super) fn find(internal: GLenum, bits: [i32; 5]) -> Option<Self> {
        // OpenGL 1.0 named a format by its number of components.
        let is_unsized_color = matches!(internal, gl::RED | gl::RG | gl::RGBA | gl::BGRA | 4);
        let internal = match (internal, bits) {
            (_, [8, 0, 0, 0, 0]) if is_unsized_color => gl::R8,
            (_, [8, 8, 0, 0, 0]) if is_unsized_color => gl::RG8,
            (_, [8, 8, 8, 8, 0]) if is_unsized_color => gl::RGBA8,
            (gl::RGBA, [32, 32, 32, 32, 0]) => gl::RGBA32F,
            (gl::DEPTH_COMPONENT, [.., 16]) => gl::DEPTH_COMPONENT16,
            (gl::DEPTH_STENCIL, [.., 24]) => gl::DEPTH24_STENCIL8,
            _ => internal,
        };
        Self::all().find(|format| format.internal == internal)
    }

    fn all() -> impl Iterator<Item = Self> {
        let color = COLOR.into_iter().flat_map(|(data_type, formats)| {
            formats.into_iter().zip([CL_R, CL_RG, CL_RGBA]).map(move |(format, order)| (format, order, data_type))
        });
        color.chain(OTHERS).map(|(internal, order, data_type)| Self { internal, order, data_type })
    }

    /// The format of unsigned integers whose channels are as many and as wide. A depth has none.
    pub(super) fn as_integers(self) -> Option<Self> {
        let data_type = CL_UNSIGNED_INT8 + self.element().1.ilog2();
        let order = if self.order == CL_sRGBA { CL_RGBA } else { self.order };
        Self::all().find(|format| (format.order, format.data_type) == (order, data_type))
    }

    pub fn has_depth(self) -> bool {
        self.order == CL_DEPTH || self.has_stencil()
    }

    pub(super) fn has_stencil(self) -> bool {
        self.order == CL_DEPTH_STENCIL
    }

    /// What GLSL puts before the names of the vectors and samplers for such pixels.
    pub(super) fn glsl_prefix(self) -> &'static str {
        match self.data_type {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => "i",
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => "u",
            _ => "",
        }
    }

    /// The `format` of a transfer, and how many of its `type` a pixel has.
    fn components(self) -> (GLenum, usize) {
        let is_integer = !self.glsl_prefix().is_empty();
        match self.order {
            CL_DEPTH => (gl::DEPTH_COMPONENT, 1),
            CL_DEPTH_STENCIL => (gl::DEPTH_STENCIL, 1),
            CL_R => (if is_integer { gl::RED_INTEGER } else { gl::RED }, 1),
            CL_RG => (if is_integer { gl::RG_INTEGER } else { gl::RG }, 2),
            _ => (if is_integer { gl::RGBA_INTEGER } else { gl::RGBA }, 4),
        }
    }

    /// The `type` of a transfer, and its bytes.
    fn element(self) -> (GLenum, usize) {
        match self.data_type {
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => (gl::UNSIGNED_BYTE, 1),
            CL_SNORM_INT8 | CL_SIGNED_INT8 => (gl::BYTE, 1),
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => (gl::UNSIGNED_SHORT, 2),
            CL_SNORM_INT16 | CL_SIGNED_INT16 => (gl::SHORT, 2),
            CL_HALF_FLOAT => (gl::HALF_FLOAT, 2),
            CL_UNSIGNED_INT32 => (gl::UNSIGNED_INT, 4),
            CL_SIGNED_INT32 => (gl::INT, 4),
            CL_UNORM_INT24 => (gl::UNSIGNED_INT_24_8, 4),
            _ if self.has_stencil() => (gl::FLOAT_32_UNSIGNED_INT_24_8_REV, 8),
            _ => (gl::FLOAT, 4),
        }
    }

    /// The `format` and the `type` of a transfer.
    pub(super) fn transfer(self) -> (GLenum, GLenum) {
        (self.components().0, self.element().0)
    }

    pub(super) fn pixel_size(self) -> usize {
        self.components().1 * self.element().1
    }

    /// Which of a pixel's bytes holds the stencil, if any does.
    pub(super) fn stencil_byte(self) -> Option<usize> {
        self.has_stencil().then_some(if self.data_type == CL_FLOAT { 4 } else { 0 })
    }

    /// Where a framebuffer takes such an image, and the bits that name its contents in a blit.
    pub(super) fn attachment(self) -> (GLenum, GLenum) {
        match self.order {
            CL_DEPTH => (gl::DEPTH_ATTACHMENT, gl::DEPTH_BUFFER_BIT),
            CL_DEPTH_STENCIL => (gl::DEPTH_STENCIL_ATTACHMENT, gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT),
            _ => (gl::COLOR_ATTACHMENT0, gl::COLOR_BUFFER_BIT),
        }
    }
}
