//! What images are: their types, formats and levels. Pixels lie in plain rows, so mapping, `CL_MEM_USE_HOST_PTR` and
//! images of buffers copy nothing.

mod descriptor;
mod format;
mod shape;

use clift_frontend::ImageKind;
pub(crate) use descriptor::{Descriptor, MOST_LEVELS};
pub use format::Format;
use opencl_sys::*;
pub use shape::{ImageDesc, ImageType, MipLevel};

/// What a memory object that is an image knows about its bytes.
pub struct Image {
    pub ty: ImageType,
    pub format: Format,
    /// As the host gave it: zero also means one.
    pub num_mip_levels: cl_uint,
    /// Zero unless the image is a multisample texture of OpenGL. Each sample is then kept as a level, all of one size.
    pub num_samples: cl_uint,
    pub(crate) levels: Vec<MipLevel>,
}

/// Whether images of this type come in this format. Kernels can read and write all that do.
pub fn supports(ty: ImageType, format: &Format) -> bool {
    format.order != CL_DEPTH || ty.dimensions == 2
}

impl Image {
    pub fn first_level(&self) -> &MipLevel {
        &self.levels[0]
    }

    /// Whether a parameter of this type takes the image.
    pub(crate) fn suits(&self, parameter: ImageKind) -> bool {
        self.ty.dimensions == parameter.dimensions
            && self.ty.is_array == parameter.is_array
            && (self.ty.code == CL_MEM_OBJECT_IMAGE1D_BUFFER) == parameter.is_buffer
            && (self.num_samples > 0) == parameter.is_multisampled
            && (self.format.has_depth() || !parameter.is_depth)
    }

    /// The bytes of all levels.
    pub(crate) fn size(&self) -> usize {
        self.levels[self.levels.len() - 1].end
    }

    /// Whether it is a kind of OpenGL's texture that only kernels can use.
    pub(crate) fn is_only_for_kernels(&self) -> bool {
        self.num_samples > 0 || self.format.has_stencil()
    }

    /// The image as kernels see it while its pixels are at this address.
    pub(crate) fn descriptor(&self, address: usize) -> Descriptor {
        Descriptor::new(self.ty, &self.format, &self.levels, address)
    }

    pub(crate) fn is_mipmapped(&self) -> bool {
        self.num_mip_levels > 1
    }

    /// How many entries a command's `origin` has. A mip level follows the image's last axis.
    pub fn origin_length(&self) -> usize {
        if self.is_mipmapped() && self.ty.axes() == 3 { 4 } else { 3 }
    }
}
