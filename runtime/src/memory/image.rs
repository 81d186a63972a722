//! Makes images: with pixels of their own, in the host's memory, or in another memory object's.

use std::sync::Arc;

use clift_device::Limits;
use opencl_sys::*;

use super::{Kind, Memory, Storage};
use crate::image::{self, Format, Image, ImageDesc, ImageType, MOST_LEVELS, MipLevel};
use crate::storage::MemFlags;
use crate::{Context, Result, ensure};

/// The arguments of `clCreateImageWithProperties`.
pub struct ImageRequest {
    pub flags: MemFlags,
    pub properties: Vec<cl_mem_properties>,
    pub format: Format,
    pub desc: ImageDesc,
    pub parent: Option<Arc<Memory>>,
    pub host: usize,
}

impl ImageRequest {
    /// Makes the image, but copies nothing into it.
    ///
    /// # Safety
    /// With `USE_HOST_PTR`, `host` is null or the address of the image's pixels, which stay for as long as the image.
    pub(crate) unsafe fn create(self, context: Arc<Context>) -> Result<Arc<Memory>> {
        let ty = ImageType::parse(self.desc.image_type, CL_INVALID_IMAGE_DESCRIPTOR)?;
        ensure!(self.desc.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples is not zero");
        ensure!(image::supports(ty, &self.format), CL_IMAGE_FORMAT_NOT_SUPPORTED, "a depth image must be 2D");
        let flags = self.parent.as_ref().map_or(Ok(self.flags), |parent| self.flags.inherit(parent.flags()))?;
        self.flags.check_host_pointer(self.host)?;
        let levels = self.levels(ty, context.limits())?;
        let size = levels[levels.len() - 1].end;
        let storage = self.storage(&context, ty, size)?;
        let image = Image { ty, format: self.format, num_mip_levels: self.desc.num_mip_levels, levels };
        Ok(Memory::new(context, Kind::Image(Box::new(image)), flags, self.properties, storage, size))
    }

    fn levels(&self, ty: ImageType, limits: &Limits) -> Result<Vec<MipLevel>> {
        let size = ty.size_in(&self.desc, limits)?;
        let mut pitches = self.desc.pitches;
        let count = self.desc.num_mip_levels as usize;
        ensure!(count <= MOST_LEVELS, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels is {count}, above {MOST_LEVELS}");
        if self.host == 0 && self.parent.is_none() {
            ensure!(pitches == [0, 0], CL_INVALID_IMAGE_DESCRIPTOR, "a pitch is given, but host_ptr is null");
        } else {
            ensure!(count <= 1, CL_INVALID_IMAGE_DESCRIPTOR, "a mipmapped image takes no host_ptr or mem_object");
        }
        if let Some(Kind::Image(parent)) = self.parent.as_deref().map(Memory::kind) {
            let (level, code) = (parent.first_level(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
            let same = ty == parent.ty && size == level.size && [0, level.row_pitch].contains(&pitches[0]);
            ensure!(same && parent.levels.len() == 1, code, "image_desc does not match that of mem_object");
            ensure!(self.format.can_view(&parent.format), code, "image_format does not suit that of mem_object");
            pitches[0] = level.row_pitch;
        }
        if let Some(parent) = self.parent.as_ref().filter(|_| ty.code == CL_MEM_OBJECT_IMAGE2D) {
            let aligned = [parent.address(), pitches[0]].iter().all(|it| it.is_multiple_of(self.format.pixel_size));
            ensure!(
                aligned,
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "mem_object or its row pitch is not aligned to a pixel"
            );
        }
        let mut levels = vec![MipLevel::new(ty, size, self.format.pixel_size, pitches)?];
        while levels.len() < count {
            levels.push(levels[levels.len() - 1].next(ty)?);
        }
        Ok(levels)
    }

    fn storage(&self, context: &Arc<Context>, ty: ImageType, size: usize) -> Result<Storage> {
        let invalid = CL_INVALID_IMAGE_DESCRIPTOR;
        let Some(parent) = &self.parent else {
            ensure!(ty.code != CL_MEM_OBJECT_IMAGE1D_BUFFER, invalid, "a buffer image needs a mem_object");
            let most = context.limits().allocation;
            let is_in_place = self.flags.contains(MemFlags::USE_HOST_PTR) && context.description().has_unified_memory;
            let fits = is_in_place || size as u64 <= most;
            ensure!(fits, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image has {size} bytes, and the limit is {most}");
            return Storage::for_new_object(context, self.flags, size, self.host);
        };
        let suits = matches!(
            (ty.code, parent.object_type()),
            (CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_BUFFER)
                | (CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D)
        );
        ensure!(suits, invalid, "an image of this type cannot be made from this mem_object");
        ensure!(Arc::ptr_eq(parent.context(), context), invalid, "mem_object belongs to another context");
        let room = parent.size();
        ensure!(size <= room, CL_INVALID_IMAGE_SIZE, "the image needs {size} bytes, but mem_object has {room}");
        Ok(Storage::Shared(parent.clone(), 0))
    }
}
