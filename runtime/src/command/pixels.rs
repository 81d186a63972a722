//! A box of pixels in one level of an image, and the commands that act on it.

use std::sync::Arc;

use opencl_sys::*;

use super::place::Place;
use super::work::Command;
use crate::image::{Format, ImageType, MipLevel};
use crate::storage::Layout;
use crate::{Memory, Result, ensure, error};

pub struct Pixels {
    memory: Arc<Memory>,
    ty: ImageType,
    pub format: Format,
    pub level: MipLevel,
    layout: Layout,
    /// Bytes in a row, rows, and slices.
    extent: [usize; 3],
}

impl Pixels {
    /// `origin` has [`origin_length`](crate::image::Image::origin_length) entries.
    pub fn new(memory: Arc<Memory>, origin: &[usize], region: [usize; 3]) -> Result<Self> {
        let image = memory.image("image")?;
        ensure!(
            !image.is_only_for_kernels(),
            CL_INVALID_OPERATION,
            "the image has samples or a stencil, so only kernels can use it"
        );
        let mut corner = [origin[0], origin[1], origin[2], origin.get(3).copied().unwrap_or(0)];
        let index = if image.is_mipmapped() { std::mem::take(&mut corner[image.ty.axes()]) } else { 0 };
        let level = image.levels.get(index);
        let level = *level.ok_or_else(|| error!(CL_INVALID_MIP_LEVEL, "the image has no mip level {index}"))?;
        let layout = level.layout([corner[0], corner[1], corner[2]], region)?;
        let (ty, format) = (image.ty, image.format);
        Ok(Self { memory, ty, format, level, layout, extent: [region[0] * format.pixel_size, region[1], region[2]] })
    }

    pub fn place(&self) -> Result<Place> {
        Place::new(&self.memory, self.layout)
    }

    /// These pixels in the host's memory, with the pitches of `clEnqueueReadImage`.
    pub fn host_layout(&self, row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
        let ty = self.ty;
        ensure!(ty.has_slices() || slice_pitch == 0, CL_INVALID_VALUE, "slice_pitch is given for a 1D or 2D image");
        if ty.dimensions == 1 && slice_pitch != 0 {
            // Each row of a 1D array is a slice.
            return Layout::rect([0; 3], [self.extent[0], 1, self.extent[1]], row_pitch, slice_pitch);
        }
        Layout::rect([0; 3], self.extent, row_pitch, slice_pitch)
    }

    /// These pixels packed tightly in a buffer.
    pub fn place_in_buffer(&self, buffer: &Arc<Memory>, offset: usize) -> Result<Place> {
        let is_parent = self.memory.parent().is_some_and(|(parent, _)| Arc::ptr_eq(parent, buffer));
        let aliased = is_parent && self.ty.code == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        ensure!(!aliased, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
        Place::bytes(buffer, offset, self.extent.iter().product())
    }

    pub fn copy_to(&self, target: &Pixels) -> Result<Command> {
        ensure!(self.format == target.format, CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ");
        Command::copy(CL_COMMAND_COPY_IMAGE, self.place()?, target.place()?)
    }

    /// `color` has the bits of [`Format::color_length`] numbers.
    pub fn fill(&self, color: impl Iterator<Item = u32>) -> Result<Command> {
        Command::fill(CL_COMMAND_FILL_IMAGE, self.place()?, &self.format.pack(color))
    }
}
