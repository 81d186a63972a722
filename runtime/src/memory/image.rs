//! Makes images: with pixels of their own, in the host's memory, in another memory object's, or in external memory.

use std::sync::Arc;

use clift_device::Limits;
use opencl_sys::*;

use super::foreign::{Import, Owner};
use super::{Kind, Memory, Storage};
use crate::image::{self, Format, Image, ImageDesc, ImageType, MipLevel};
use crate::storage::{ImportedMemory, MemFlags};
use crate::{Context, Result, ensure};

/// The arguments of `clCreateImageWithProperties`.
pub struct ImageRequest {
    pub flags: MemFlags,
    pub properties: Vec<cl_mem_properties>,
    pub format: Format,
    pub desc: ImageDesc,
    pub parent: Option<Arc<Memory>>,
    pub host: usize,
    pub import: Option<Import>,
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
        let flags = self.checked_flags()?;
        let levels = self.levels(ty, context.limits())?;
        let image = Image { ty, format: self.format, num_mip_levels: self.desc.num_mip_levels, num_samples: 0, levels };
        let (size, kind) = (image.size(), Kind::Image(Box::new(image)));
        let Some(Import { memory, devices }) = self.import else {
            let storage = self.storage(&context, ty, size)?;
            return Ok(Memory::new(context, kind, flags, self.properties, storage, size));
        };
        ensure!(self.parent.is_none(), CL_INVALID_IMAGE_DESCRIPTOR, "an image of external memory takes no mem_object");
        let room = memory.size();
        ensure!(size <= room, CL_INVALID_IMAGE_SIZE, "the image needs {size} bytes, but the memory has {room}");
        let image = Memory::new(context, kind, flags, self.properties, Storage::Imported(memory), size);
        Ok(image.owned_by(Owner::External(devices)))
    }

    fn checked_flags(&self) -> Result<MemFlags> {
        let flags = match &self.parent {
            Some(parent) => {
                let forgets = (parent.flags() - self.flags).contains(MemFlags::IMMUTABLE_EXT);
                ensure!(!forgets, CL_INVALID_VALUE, "mem_object is immutable, but flags lacks CL_MEM_IMMUTABLE_EXT");
                self.flags.inherit(parent.flags())?
            }
            None if self.import.is_some() => self.flags,
            None => self.flags.check_first_contents().map(|()| self.flags)?,
        };
        self.flags.check_host_pointer(self.host)?;
        Ok(flags)
    }

    fn levels(&self, ty: ImageType, limits: &Limits) -> Result<Vec<MipLevel>> {
        let size = ty.size_in(&self.desc, limits)?;
        let (mut pitches, pixel_size) = (self.desc.pitches, self.format.pixel_size);
        if self.host == 0 && self.parent.is_none() && self.import.is_none() {
            ensure!(pitches == [0, 0], CL_INVALID_IMAGE_DESCRIPTOR, "a pitch is given, but host_ptr is null");
        } else {
            let refusal = "a mipmapped image takes no host_ptr, mem_object or external memory";
            ensure!(self.desc.num_mip_levels <= 1, CL_INVALID_IMAGE_DESCRIPTOR, "{refusal}");
        }
        if self.import.is_some() && ty.code != CL_MEM_OBJECT_IMAGE1D_BUFFER {
            let [row, rows] = ImportedMemory::padded([size[0], size[1]], ty.dimensions, pixel_size);
            pitches[0] = if pitches[0] == 0 { row } else { pitches[0] };
            pitches[1] = if pitches[1] == 0 { pitches[0].saturating_mul(rows) } else { pitches[1] };
        }
        let Some(parent) = &self.parent else {
            return MipLevel::chain(ty, size, pixel_size, pitches, self.desc.num_mip_levels);
        };
        let code = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
        if let Kind::Image(parent) = parent.kind() {
            let level = parent.first_level();
            let same = ty == parent.ty && size == level.size && [0, level.row_pitch].contains(&pitches[0]);
            let is_plain = parent.levels.len() == 1 && parent.num_samples == 0;
            ensure!(same && is_plain, code, "image_desc does not match that of mem_object");
            ensure!(self.format.can_view(&parent.format), code, "image_format does not suit that of mem_object");
            pitches[0] = level.row_pitch;
        }
        let slice_pitch = if ty.has_slices() { pitches[1] } else { 0 };
        let aligned = [parent.address(), pitches[0], slice_pitch].iter().all(|it| it.is_multiple_of(pixel_size));
        ensure!(aligned, code, "mem_object or a pitch is not aligned to a pixel");
        MipLevel::chain(ty, size, pixel_size, pitches, 1)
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
            (_, CL_MEM_OBJECT_BUFFER) | (CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D)
        );
        ensure!(suits, invalid, "an image of this type cannot be made from this mem_object");
        ensure!(Arc::ptr_eq(parent.context(), context), invalid, "mem_object belongs to another context");
        let room = parent.size();
        ensure!(size <= room, CL_INVALID_IMAGE_SIZE, "the image needs {size} bytes, but mem_object has {room}");
        Ok(Storage::Shared(parent.clone(), 0))
    }
}
