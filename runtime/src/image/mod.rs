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
        let forbidding = match parameter.access {
            AccessQualifier::ReadOnly | AccessQualifier::None => MemFlags::WRITE_ONLY,
            AccessQualifier::WriteOnly => MemFlags::READ_ONLY,
            AccessQualifier::ReadWrite => MemFlags::empty(),
        };
        let allowed = !memory.flags().intersects(forbidding);
        ensure!(allowed, CL_INVALID_ARG_VALUE, "the image's flags forbid the access of {}", self.describe(index));
        // A name from a `typedef` tells nothing. Code stays inside an image of any type.
        let (declared, ImageType { dimensions, is_array, .. }) = (&parameter.type_name, image.ty);
        let declared_dimensions = ["image1d_", "image2d_", "image3d_"].iter().position(|it| declared.starts_with(it));
        let suits =
            declared_dimensions.is_none_or(|at| at + 1 == dimensions && declared.contains("_array") == is_array);
        ensure!(suits, CL_INVALID_ARG_VALUE, "the image is of another type than {}", self.describe(index));
        let value = Argument::Described { address: (&raw const image.descriptor) as u64, key: image.descriptor.key };
        self.bind(index, Binding::of_memory(value, memory));
        Ok(())
    }
}
