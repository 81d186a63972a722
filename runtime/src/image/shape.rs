//! The types of image, and where the pixels of each lie in memory.
//!
//! Every image has three axes here. An array's layers are the axis after its last one, as they are in the API's
//! `origin` and `region`, and an axis that the type lacks has size one.

use clift_abi::image::MOST_LEVELS;
use clift_device::Limits;
use opencl_sys::*;

use crate::storage::Layout;
use crate::{Result, bail, ensure, error};

/// The start of `cl_image_desc`, up to its memory object.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageDesc {
    pub image_type: cl_mem_object_type,
    pub size: [usize; 3],
    pub array_size: usize,
    /// Of a row and of a slice.
    pub pitches: [usize; 2],
    pub num_mip_levels: cl_uint,
    pub num_samples: cl_uint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub code: cl_mem_object_type,
    /// The axes that samplers and mipmaps act on.
    pub dimensions: usize,
    pub is_array: bool,
}

impl ImageType {
    /// `invalid` is the error for any other code.
    pub fn parse(code: cl_mem_object_type, invalid: cl_int) -> Result<Self> {
        let (dimensions, is_array) = match code {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => (1, false),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, true),
            CL_MEM_OBJECT_IMAGE2D => (2, false),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => (2, true),
            CL_MEM_OBJECT_IMAGE3D => (3, false),
            _ => bail!(invalid, "image_type {code:#x} is no type of image"),
        };
        Ok(Self { code, dimensions, is_array })
    }

    pub fn axes(self) -> usize {
        self.dimensions + usize::from(self.is_array)
    }

    /// Whether the API gives it a slice pitch.
    pub fn has_slices(self) -> bool {
        self.is_array || self.dimensions == 3
    }

    /// The limit of its width, height and depth.
    pub fn longest_side(self, limits: &Limits) -> usize {
        match self.code {
            CL_MEM_OBJECT_IMAGE1D_BUFFER => limits.image_buffer,
            CL_MEM_OBJECT_IMAGE3D => limits.image_3d,
            _ => limits.image_2d,
        }
    }

    /// Takes the fields of a descriptor that this type uses, and checks them against the device's limits.
    pub fn size_in(self, desc: &ImageDesc, limits: &Limits) -> Result<[usize; 3]> {
        let limit = self.longest_side(limits);
        let spatial = ["width", "height", "depth"].into_iter().zip(desc.size);
        let spatial = spatial.take(self.dimensions).map(|(name, size)| (name, size, limit));
        let layers = self.is_array.then_some(("array_size", desc.array_size, limits.image_layers));
        let mut sizes = [1; 3];
        for (axis, (name, size, most)) in spatial.chain(layers).enumerate() {
            ensure!((1..=most).contains(&size), CL_INVALID_IMAGE_SIZE, "image_{name} is {size}, not from 1 to {most}");
            sizes[axis] = size;
        }
        Ok(sizes)
    }
}

/// One mipmap level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MipLevel {
    pub size: [usize; 3],
    /// The bytes from a pixel to the next along each axis.
    pub(crate) pitch: [usize; 3],
    /// Its bytes lie from here to `end`, counted from the image's start.
    pub(crate) offset: usize,
    pub(crate) end: usize,
    pub row_pitch: usize,
    /// Zero for a type without slices.
    pub slice_pitch: usize,
}

impl MipLevel {
    /// A level with the pitches of an image descriptor, where zero packs it tightly.
    fn new(ty: ImageType, size: [usize; 3], pixel_size: usize, [row, slice]: [usize; 2]) -> Result<Self> {
        let pitch = |name: &str, given: usize, unit: usize, count: usize| match unit.checked_mul(count) {
            Some(least) if given == 0 => Ok(least),
            Some(least) if given >= least && given.is_multiple_of(unit) => Ok(given),
            _ => bail!(CL_INVALID_IMAGE_DESCRIPTOR, "{name} is {given}, not {count} or more times {unit} bytes"),
        };
        let row_pitch = pitch("image_row_pitch", row, pixel_size, size[0])?;
        let rows = if ty.dimensions == 1 { 1 } else { size[1] };
        let slice = pitch("image_slice_pitch", if ty.has_slices() { slice } else { 0 }, row_pitch, rows)?;
        let overflow = || error!(CL_INVALID_IMAGE_DESCRIPTOR, "the image's pitches overflow");
        let pitch_y = if ty.dimensions == 1 { slice } else { row_pitch };
        let pitch_z = slice.max(pitch_y.checked_mul(size[1]).ok_or_else(overflow)?);
        let end = pitch_z.checked_mul(size[2]).ok_or_else(overflow)?;
        let slice_pitch = if ty.has_slices() { slice } else { 0 };
        Ok(Self { size, pitch: [pixel_size, pitch_y, pitch_z], offset: 0, end, row_pitch, slice_pitch })
    }

    /// The levels of an image whose descriptor has these pitches and this `num_mip_levels`.
    pub fn chain(
        ty: ImageType,
        size: [usize; 3],
        pixel_size: usize,
        pitches: [usize; 2],
        count: cl_uint,
    ) -> Result<Vec<Self>> {
        let count = count as usize;
        ensure!(count <= MOST_LEVELS, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels is {count}, above {MOST_LEVELS}");
        let mut levels = vec![Self::new(ty, size, pixel_size, pitches)?];
        while levels.len() < count {
            levels.push(levels[levels.len() - 1].next(ty)?);
        }
        Ok(levels)
    }

    /// The offset just past the level's bytes.
    pub fn end(&self) -> usize {
        self.end
    }

    /// A level of the same shape, which follows this one in memory.
    pub(crate) fn repeated(&self) -> Self {
        Self { offset: self.end, end: 2 * self.end - self.offset, ..*self }
    }

    /// The level of half the size, or of one pixel, which follows this one in memory.
    fn next(&self, ty: ImageType) -> Result<Self> {
        let mut size = self.size;
        size[..ty.dimensions].iter_mut().for_each(|size| *size = (*size / 2).max(1));
        let level = Self::new(ty, size, self.pitch[0], [0, 0])?;
        Ok(Self { offset: self.end, end: self.end + level.end, ..level })
    }

    /// The bytes of a box of pixels, counted from the image's start.
    pub(crate) fn layout(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Layout> {
        let size = self.size;
        let fits = (0..3).all(|axis| origin[axis] < size[axis] && region[axis] <= size[axis] - origin[axis]);
        ensure!(fits, CL_INVALID_VALUE, "origin {origin:?} and region {region:?} leave an image of {size:?} pixels");
        let [pixel_size, pitch_y, pitch_z] = self.pitch;
        let origin = [self.offset + origin[0] * pixel_size, origin[1], origin[2]];
        Layout::rect(origin, [region[0] * pixel_size, region[1], region[2]], pitch_y, pitch_z)
    }
}
