//! What images are: their types, formats and levels. Pixels lie in plain rows, so mapping, `CL_MEM_USE_HOST_PTR` and
//! images of buffers copy nothing.

mod descriptor;
mod format;
mod shape;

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

    /// Whether a parameter of the type with this name takes the image. An unknown name takes any, since code stays inside
    /// an image of any type.
    pub(crate) fn suits(&self, type_name: &str) -> bool {
        let (code, needs_depth) = match type_name {
            "image1d_t" => (CL_MEM_OBJECT_IMAGE1D, false),
            "image1d_buffer_t" => (CL_MEM_OBJECT_IMAGE1D_BUFFER, false),
            "image1d_array_t" => (CL_MEM_OBJECT_IMAGE1D_ARRAY, false),
            "image2d_t" => (CL_MEM_OBJECT_IMAGE2D, false),
            "image2d_depth_t" => (CL_MEM_OBJECT_IMAGE2D, true),
            "image2d_array_t" => (CL_MEM_OBJECT_IMAGE2D_ARRAY, false),
            "image2d_array_depth_t" => (CL_MEM_OBJECT_IMAGE2D_ARRAY, true),
            "image3d_t" => (CL_MEM_OBJECT_IMAGE3D, false),
            _ => return true,
        };
        self.ty.code == code && (!needs_depth || self.format.order == CL_DEPTH)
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
