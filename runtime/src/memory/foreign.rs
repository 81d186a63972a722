//! Memory objects whose contents belong to another API, so that commands may use them only while they are acquired.
//!
//! An object of OpenGL or EGL has a copy here, which an acquire fills and a release writes back. Imported memory is
//! used in place.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clift_device::{CoreFeature, Extension};
use clift_graphics::{Pixels, SharedObject, Source};
use clift_system::sync::Lock;
use opencl_sys::*;

use super::{Kind, Memory, Storage};
use crate::image::{Format, Image, ImageDesc, ImageType, MOST_LEVELS, MipLevel};
use crate::storage::{ImportedMemory, MemFlags};
use crate::{Context, Device, Result, ensure, error};

/// The API that a memory object's contents belong to.
pub enum Owner {
    Gl(SharedObject),
    Egl(SharedObject),
    /// The memory may be acquired on these devices, or on any if there are none.
    External(Vec<Arc<Device>>),
}

/// The memory that a new buffer or image is to import.
pub struct Import {
    pub memory: ImportedMemory,
    pub devices: Vec<Arc<Device>>,
}

pub struct Foreign {
    pub owner: Owner,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    is_acquired: bool,
    /// The offsets from the first to the last byte that commands may have written since the acquire.
    changed: Option<Range<usize>>,
}

impl Owner {
    pub fn graphics_object(&self) -> Option<&SharedObject> {
        match self {
            Self::Gl(object) | Self::Egl(object) => Some(object),
            Self::External(_) => None,
        }
    }

    /// The function that acquires such an object.
    pub(crate) fn acquiring_function(&self) -> &'static str {
        match self {
            Self::Gl(_) => "clEnqueueAcquireGLObjects",
            Self::Egl(_) => "clEnqueueAcquireEGLObjectsKHR",
            Self::External(_) => "clEnqueueAcquireExternalMemObjectsKHR",
        }
    }
}

impl Foreign {
    pub(crate) fn is_acquired(&self) -> bool {
        self.state.lock().is_acquired
    }

    pub(crate) fn note_change(&self, bytes: Range<usize>) {
        let mut state = self.state.lock();
        if state.is_acquired && !bytes.is_empty() {
            let before = state.changed.take().unwrap_or(bytes.clone());
            state.changed = Some(before.start.min(bytes.start)..before.end.max(bytes.end));
        }
    }
}

impl Memory {
    /// Present if this very object was made from another API's. A sub-buffer's is its root's.
    pub fn foreign(&self) -> Option<&Foreign> {
        self.foreign.get().map(|foreign| &**foreign)
    }

    pub(super) fn owned_by(self: Arc<Self>, owner: Owner) -> Arc<Self> {
        self.context.has_foreign_memory.store(true, Ordering::Relaxed);
        self.foreign.get_or_init(|| Box::new(Foreign { owner, state: Lock::default() }));
        self
    }

    /// Makes the copy of an object of OpenGL or EGL. It has no contents until it is acquired.
    pub(crate) fn of_graphics_object(context: Arc<Context>, flags: MemFlags, owner: Owner) -> Result<Arc<Self>> {
        let description = *owner.graphics_object().expect("the owner is OpenGL or EGL").description();
        let (kind, size) = match description.pixels {
            None => (Kind::Buffer, description.size()),
            Some(pixels) => {
                let image = image_of(&context, description.source, &pixels)?;
                let size = image.size();
                (Kind::Image(Box::new(image)), size)
            }
        };
        assert_eq!(size, description.size(), "both sides lay an image out alike");
        let storage = Storage::for_new_object(&context, flags, size, 0)
            .map_err(|error| error!(CL_OUT_OF_RESOURCES, "the object does not fit in the device's memory: {error}"))?;
        Ok(Self::new(context, kind, flags, Vec::new(), storage, size).owned_by(owner))
    }

    pub(crate) fn imported_buffer(
        context: Arc<Context>,
        flags: MemFlags,
        properties: Vec<cl_mem_properties>,
        size: usize,
        Import { memory, devices }: Import,
    ) -> Result<Arc<Self>> {
        let room = memory.size();
        ensure!((1..=room).contains(&size), CL_INVALID_BUFFER_SIZE, "size is {size}, and the memory has {room} bytes");
        let buffer = Self::new(context, Kind::Buffer, flags, properties, Storage::Imported(memory), size);
        Ok(buffer.owned_by(Owner::External(devices)))
    }

    /// Takes the contents over from their owner. A second acquire keeps what commands have written since the first.
    #[allow(unsafe_code)]
    pub(crate) fn acquire(&self) -> Result<()> {
        let Some(Foreign { owner, state }) = self.foreign() else { return Ok(()) };
        let mut state = state.lock();
        if let Some(object) = owner.graphics_object().filter(|_| state.changed.is_none()) {
            // SAFETY: this object was made with the size of that one.
            unsafe { object.read(self.address()) }?;
        }
        state.is_acquired = true;
        Ok(())
    }

    /// Gives the contents back.
    #[allow(unsafe_code)]
    pub(crate) fn release(&self) -> Result<()> {
        let Some(Foreign { owner, state }) = self.foreign() else { return Ok(()) };
        let mut state = state.lock();
        if let (Some(object), Some(changed)) = (owner.graphics_object(), std::mem::take(&mut *state).changed) {
            // SAFETY: this object was made with the size of that one.
            unsafe { object.write(self.address(), changed) }?;
        }
        Ok(())
    }
}

fn image_of(context: &Context, source: Source, pixels: &Pixels) -> Result<Image> {
    context.require(CoreFeature::Images)?;
    if pixels.format.has_depth() {
        context.require_extension(Extension::GlDepthImages, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    }
    let format = Format::of_graphics_object(pixels.format.order, pixels.format.data_type);
    let ty = ImageType::parse(source.types().map_or(0, |(code, _)| code), CL_INVALID_VALUE)?;
    let is_flat = !format.has_depth() || ty.dimensions == 2;
    ensure!(is_flat, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "a depth image must be 2D");

    let desc = ImageDesc { size: pixels.size, array_size: pixels.size[ty.axes() - 1], ..ImageDesc::default() };
    let size = ty.size_in(&desc, context.limits()).map_err(|error| error!(CL_OUT_OF_RESOURCES, "{error}"))?;
    let samples = pixels.samples;
    ensure!(samples <= MOST_LEVELS, CL_OUT_OF_RESOURCES, "the texture has {samples} samples, above {MOST_LEVELS}");
    let num_mip_levels = if pixels.levels > 1 { pixels.levels as cl_uint } else { 0 };
    let mut levels = MipLevel::chain(ty, size, format.pixel_size, [0, 0], num_mip_levels)?;
    while levels.len() < samples {
        levels.push(levels[levels.len() - 1].repeated());
    }
    Ok(Image { ty, format, num_mip_levels, num_samples: samples as cl_uint, levels })
}
