//! Images. Pixels lie in plain rows, so mapping, `CL_MEM_USE_HOST_PTR` and images of buffers copy nothing.

mod create;
mod descriptor;
mod format;
mod region;
mod shape;

use std::sync::Arc;

use clift_codegen::Argument;
use clift_frontend::AccessQualifier;
pub use create::{Description, ImageRequest};
use descriptor::Descriptor;
pub use format::Format;
use opencl_sys::*;
pub use region::Region;
pub use shape::{ImageType, Level};

use crate::kernel::Binding;
use crate::memory::{Kind, MemFlags};
use crate::{Kernel, Memory, Result, bail, ensure};

/// What a memory object of [`Kind::Image`] knows about its bytes.
pub struct Image {
    pub ty: ImageType,
    pub format: Format,
    /// As the host gave it: zero also means one.
    pub num_mip_levels: cl_uint,
    levels: Vec<Level>,
    descriptor: Descriptor,
}

/// Whether images of this type come in this format. Kernels can read and write all that do.
pub fn supports(ty: ImageType, format: &Format) -> bool {
    format.order != CL_DEPTH || ty.dimensions == 2
}

impl Image {
    pub fn first_level(&self) -> &Level {
        &self.levels[0]
    }

    /// Whether a parameter of the type with this name takes the image. An unknown name takes any, since code stays inside
    /// an image of any type.
    fn suits(&self, type_name: &str) -> bool {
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

    fn is_mipmapped(&self) -> bool {
        self.num_mip_levels > 1
    }

    /// How many entries a command's `origin` has. A mip level follows the image's last axis.
    pub fn origin_length(&self) -> usize {
        if self.is_mipmapped() && self.ty.axes() == 3 { 4 } else { 3 }
    }
}

impl Memory {
    pub fn image(&self, name: &str) -> Result<&Image> {
        match self.kind() {
            Kind::Image(image) => Ok(image),
            _ => bail!(CL_INVALID_MEM_OBJECT, "{name} is not an image"),
        }
    }
}

impl Kernel {
    pub fn set_image(&self, index: usize, memory: &Arc<Memory>) -> Result<()> {
        self.context().check_owns("arg_value", &**memory)?;
        let (image, parameter) = (memory.image("arg_value")?, self.parameter(index)?);
        let suits = image.suits(&parameter.type_name);
        ensure!(suits, CL_INVALID_MEM_OBJECT, "the image is of another type than {}", self.describe(index));
        let forbidding = match parameter.access {
            AccessQualifier::ReadOnly | AccessQualifier::None => MemFlags::WRITE_ONLY,
            AccessQualifier::WriteOnly => MemFlags::READ_ONLY,
            AccessQualifier::ReadWrite => MemFlags::empty(),
        };
        let allowed = !memory.flags().intersects(forbidding);
        ensure!(allowed, CL_INVALID_ARG_VALUE, "the image's flags forbid the access of {}", self.describe(index));
        let value = Argument::Described { address: (&raw const image.descriptor) as u64, key: image.descriptor.key };
        self.bind(index, Binding::of_memory(value, memory));
        Ok(())
    }
}
