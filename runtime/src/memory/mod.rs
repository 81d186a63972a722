//! Memory objects. Host and device share one memory, so mapping and `CL_MEM_USE_HOST_PTR` copy nothing.

mod allocation;
mod flags;
mod svm;
mod usm;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

pub use allocation::Allocation;
pub(crate) use clift_system::pages::Pages;
use clift_system::sync::Lock;
pub use flags::{HostAccess, MemFlags};
use opencl_sys::*;
pub use svm::SvmHeap;
pub use usm::{Unified, UsmTable};

use crate::check::Shadow;
use crate::command::{self, Place};
use crate::device::limits::BASE_ALIGNMENT;
use crate::image::Image;
use crate::{Context, Destructors, Identity, Result, bail, ensure, object_in_context, settings};

/// What a memory object's bytes mean.
pub enum Kind {
    Buffer,
    Image(Box<Image>),
    Pipe(Box<crate::pipe::Pipe>),
}

/// Whose bytes a memory object has.
pub enum Storage {
    Own(Allocation),
    /// The host's memory at this address.
    Host(usize),
    /// Another object's memory, from this offset.
    Shared(Arc<Memory>, usize),
}

impl Storage {
    pub fn address(&self) -> usize {
        match self {
            Self::Own(allocation) => allocation.address(),
            Self::Host(address) => *address,
            Self::Shared(parent, offset) => parent.address + offset,
        }
    }
}

pub struct Memory {
    // Fields drop in this order: the host hears of this object's end before its parent's or its context's.
    pub destructors: Destructors,
    identity: Identity,
    storage: Storage,
    context: Arc<Context>,
    kind: Kind,
    flags: MemFlags,
    /// The property list as the host gave it.
    properties: Vec<cl_mem_properties>,
    address: usize,
    size: usize,
    /// How many mappings that are not yet undone start at each address.
    mappings: Lock<HashMap<usize, usize>>,
    /// Used only in an object that has no parent.
    pub(crate) shadow: Shadow,
}

object_in_context!(Memory);

impl Memory {
    /// `storage` has at least `size` bytes.
    pub fn new(
        context: Arc<Context>,
        kind: Kind,
        mut flags: MemFlags,
        properties: Vec<cl_mem_properties>,
        storage: Storage,
        size: usize,
    ) -> Arc<Self> {
        if flags.is_empty() {
            flags = MemFlags::READ_WRITE;
        }
        let address = storage.address();
        let (destructors, identity, mappings, shadow) = Default::default();
        let memory =
            Self { destructors, identity, storage, context, kind, flags, properties, address, size, mappings, shadow };
        // Checking mode follows neither the host's own writes nor those through images.
        if matches!(memory.storage, Storage::Host(_)) || !matches!(memory.kind, Kind::Buffer) {
            memory.note_written(0, size);
        }
        Arc::new(memory)
    }

    /// # Safety
    /// `host` is null or the address of `size` bytes. With `USE_HOST_PTR`, they stay for as long as the buffer.
    pub unsafe fn buffer(
        context: Arc<Context>,
        flags: MemFlags,
        properties: Vec<cl_mem_properties>,
        size: usize,
        host: usize,
    ) -> Result<Arc<Self>> {
        Allocation::check_size(size)?;
        flags.check_host_pointer(host)?;
        let storage = if flags.contains(MemFlags::USE_HOST_PTR) {
            let room = context.svm.room_at(host).unwrap_or(size);
            ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "size is {size}, but the SVM at host_ptr has {room} bytes");
            Storage::Host(host)
        } else {
            Storage::Own(Allocation::new(size, BASE_ALIGNMENT)?)
        };
        let buffer = Self::new(context, Kind::Buffer, flags, properties, storage, size);
        if flags.contains(MemFlags::COPY_HOST_PTR) {
            // SAFETY: the caller vouches for these bytes.
            let from = unsafe { Place::host("host_ptr", host, size) }?;
            command::copy_now(&buffer.context.devices()[0], from, Place::bytes(&buffer, 0, size)?);
        }
        Ok(buffer)
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: MemFlags, origin: usize, size: usize) -> Result<Arc<Self>> {
        ensure!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
        let flags = flags.inherit(self.flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is zero");
        self.check_range(origin, size)?;
        let aligned = origin.is_multiple_of(BASE_ALIGNMENT);
        ensure!(aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin {origin} is no multiple of {BASE_ALIGNMENT}");
        Ok(Self::new(
            self.context.clone(),
            Kind::Buffer,
            flags,
            Vec::new(),
            Storage::Shared(self.clone(), origin),
            size,
        ))
    }

    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub fn object_type(&self) -> cl_mem_object_type {
        match &self.kind {
            Kind::Buffer => CL_MEM_OBJECT_BUFFER,
            Kind::Image(image) => image.ty.code,
            Kind::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }
    }

    pub fn flags(&self) -> MemFlags {
        self.flags
    }

    pub fn properties(&self) -> &[cl_mem_properties] {
        &self.properties
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The object whose memory this one shares, and the offset there.
    pub fn parent(&self) -> Option<(&Arc<Memory>, usize)> {
        match &self.storage {
            Storage::Shared(parent, offset) => Some((parent, *offset)),
            Storage::Own(_) | Storage::Host(_) => None,
        }
    }

    /// The object that owns this one's memory, and the offset there.
    pub(crate) fn root(&self) -> (&Memory, usize) {
        let root = self.parent().map_or(self, |(parent, _)| parent.root().0);
        (root, self.address - root.address)
    }

    /// Tells checking mode that these bytes get values by some way other than a kernel's pointer.
    pub fn note_written(&self, offset: usize, size: usize) {
        if settings::get().check == Some(clift_frontend::checks::Level::All) {
            let (root, start) = self.root();
            root.shadow.note_written(start + offset..root.size.min(start + offset + size), root.size);
        }
    }

    pub fn host_pointer(&self) -> Option<usize> {
        self.flags.contains(MemFlags::USE_HOST_PTR).then_some(self.address)
    }

    pub fn uses_svm(&self) -> bool {
        let is_svm = |address| self.context.svm.room_at(address).is_some() && self.context.usm.find(address).is_none();
        self.host_pointer().is_some_and(is_svm)
    }

    pub fn check_is_buffer(&self, name: &str) -> Result<()> {
        ensure!(self.object_type() == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "{name} is not a buffer");
        Ok(())
    }

    pub fn check_range(&self, offset: usize, size: usize) -> Result<()> {
        let limit = self.size;
        if offset > limit || size > limit - offset {
            bail!(CL_INVALID_VALUE, "offset {offset} and size {size} pass the end of a buffer of {limit} bytes");
        }
        Ok(())
    }

    /// Records a mapping and returns its address.
    pub fn map(&self, flags: cl_map_flags, offset: usize, size: usize) -> Result<usize> {
        let access = HostAccess::of_map(flags)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is zero");
        self.check_range(offset, size)?;
        self.flags.check_host_access(access)?;
        if flags != CL_MAP_READ {
            self.note_written(offset, size);
        }
        *self.mappings.lock().entry(self.address + offset).or_default() += 1;
        Ok(self.address + offset)
    }

    pub fn unmap(&self, address: usize) -> Result<()> {
        let mut mappings = self.mappings.lock();
        let Entry::Occupied(mut count) = mappings.entry(address) else {
            bail!(CL_INVALID_VALUE, "mapped_ptr is no mapping of memobj");
        };
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
        Ok(())
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().values().sum()
    }
}
