//! Memory objects. Where host and device share one memory, mapping and `CL_MEM_USE_HOST_PTR` copy nothing. A device with
//! memory of its own gives each buffer and image a second place, for the host.

mod foreign;
#[allow(unsafe_code)]
mod image;
mod pipe;

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clift_device::BASE_ALIGNMENT;
use clift_system::sync::Lock;
pub use foreign::{Foreign, Import, Owner};
pub use image::ImageRequest;
use opencl_sys::*;

use crate::image::Image;
use crate::pipe::Pipe;
use crate::storage::{Allocation, HostView, ImportedMemory, Mappings, MemFlags, Staging, ToolState};
use crate::{Context, Destructors, Identity, Result, bail, ensure, object_in_context};

/// The property of `cl_ext_buffer_device_address`, which `opencl-sys` lacks.
pub const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: cl_mem_properties = 0x5000;

static HAS_GIVEN_DEVICE_ADDRESS: AtomicBool = AtomicBool::new(false);

/// What a memory object's bytes mean.
pub enum Kind {
    Buffer,
    Image(Box<Image>),
    Pipe(Box<Pipe>),
}

/// Whose bytes a memory object has.
enum Storage {
    Own(Allocation),
    /// Bytes that the host cannot reach, and the place where maps show them to it.
    Discrete(Allocation, HostView),
    /// The host's memory at this address.
    Host(usize),
    /// Memory of another API, which the host and the device both reach in place.
    Imported(ImportedMemory),
    /// Another object's memory, from this offset.
    Shared(Arc<Memory>, usize),
}

impl Storage {
    /// The bytes of a new buffer or image that has no parent. They get no values from the host yet.
    fn for_new_object(context: &Context, flags: MemFlags, size: usize, host: usize) -> Result<Self> {
        let device = context.description();
        let uses_host = flags.contains(MemFlags::USE_HOST_PTR);
        if uses_host && (device.has_unified_memory || context.svm.extent_at(host).is_some()) {
            return Ok(Self::Host(host));
        }
        let mut allocation = Allocation::new(size, BASE_ALIGNMENT, context.limits())?;
        if device.liberties.junk && host == 0 {
            allocation.fill_with_junk();
        }
        if device.has_unified_memory {
            return Ok(Self::Own(allocation));
        }
        let view = if uses_host { HostView::Given(host) } else { HostView::Staging(Staging::default()) };
        Ok(Self::Discrete(allocation, view))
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
    size: usize,
    pub(crate) mappings: Lock<Mappings>,
    tool_state: ToolState,
    /// Set while the object is made, if its contents belong to another API.
    foreign: OnceLock<Box<Foreign>>,
}

object_in_context!(Memory);

impl Memory {
    /// `storage` has at least `size` bytes.
    fn new(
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
        Arc::new(Self {
            destructors: Destructors::default(),
            identity: Identity::default(),
            storage,
            context,
            kind,
            flags,
            properties,
            size,
            mappings: Lock::default(),
            tool_state: ToolState::default(),
            foreign: OnceLock::new(),
        })
    }

    /// Makes a buffer, but copies nothing into it.
    ///
    /// # Safety
    /// With `USE_HOST_PTR`, `host` is null or the address of `size` bytes, which stay for as long as the buffer.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn new_buffer(
        context: Arc<Context>,
        flags: MemFlags,
        properties: Vec<cl_mem_properties>,
        size: usize,
        host: usize,
    ) -> Result<Arc<Self>> {
        Allocation::check_size(size, context.limits())?;
        flags.check_first_contents()?;
        flags.check_host_pointer(host)?;
        if flags.contains(MemFlags::USE_HOST_PTR) {
            let room = context.svm.room_at(host).unwrap_or(size);
            ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "size is {size}, but the SVM at host_ptr has {room} bytes");
        }
        let storage = Storage::for_new_object(&context, flags, size, host)?;
        Ok(Self::new(context, Kind::Buffer, flags, properties, storage, size))
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: MemFlags, origin: usize, size: usize) -> Result<Arc<Self>> {
        ensure!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
        let flags = flags.inherit(self.flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is zero");
        self.check_range(origin, size)?;
        let alignment = self.context.limits().base_alignment;
        let aligned = origin.is_multiple_of(alignment);
        ensure!(aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin {origin} is no multiple of {alignment}");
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

    /// Where the bytes are. A command asks when it runs, and keeps no address from before.
    pub(crate) fn address(&self) -> usize {
        match &self.storage {
            Storage::Own(allocation) | Storage::Discrete(allocation, _) => allocation.address(),
            Storage::Host(address) => *address,
            Storage::Imported(memory) => memory.address(),
            Storage::Shared(parent, offset) => parent.address() + offset,
        }
    }

    /// The host's side of the root's bytes, if that is not where the device has them.
    pub(crate) fn host_view(&self) -> Option<&HostView> {
        match &self.root().0.storage {
            Storage::Discrete(_, view) => Some(view),
            Storage::Own(_) | Storage::Host(_) | Storage::Imported(_) | Storage::Shared(..) => None,
        }
    }

    /// Where the host finds the bytes while they are mapped.
    pub(crate) fn host_address(&self) -> usize {
        self.host_view().map_or_else(|| self.address(), |view| view.address() + self.root().1)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The object whose memory this one shares, and the offset there.
    pub fn parent(&self) -> Option<(&Arc<Memory>, usize)> {
        match &self.storage {
            Storage::Shared(parent, offset) => Some((parent, *offset)),
            Storage::Own(_) | Storage::Discrete(..) | Storage::Host(_) | Storage::Imported(_) => None,
        }
    }

    /// The object that owns this one's memory, and the offset there.
    pub(crate) fn root(&self) -> (&Memory, usize) {
        let Some((parent, offset)) = self.parent() else { return (self, 0) };
        let (root, parent_offset) = parent.root();
        (root, parent_offset + offset)
    }

    /// Whether nothing but the holder of this reference can see the object's bytes any more.
    pub(crate) fn is_last_reference(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && self.parent().is_none_or(|(parent, _)| parent.is_last_reference())
    }

    /// The one value that a tool keeps with this object. It is made when it is first asked for.
    pub(crate) fn tool_state<T: Any + Default + Send + Sync>(&self) -> &T {
        self.tool_state.get()
    }

    /// Whether the host may have given kernels the address of these bytes, through `cl_ext_buffer_device_address`.
    pub(crate) fn has_device_address(&self) -> bool {
        self.root().0.properties.windows(2).any(|pair| pair == [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1])
    }

    pub fn device_address(&self) -> Result<u64> {
        let asked = self.has_device_address();
        ensure!(asked, CL_INVALID_OPERATION, "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
        HAS_GIVEN_DEVICE_ADDRESS.store(true, Ordering::Relaxed);
        Ok(self.address() as u64)
    }

    /// Whether the host has learnt the address of any buffer, so that a kernel may reach one that is not its argument.
    pub(crate) fn has_given_device_address() -> bool {
        HAS_GIVEN_DEVICE_ADDRESS.load(Ordering::Relaxed)
    }

    pub fn host_pointer(&self) -> Option<usize> {
        self.flags.contains(MemFlags::USE_HOST_PTR).then(|| self.host_address())
    }

    pub fn uses_svm(&self) -> bool {
        let is_svm = |address| self.context.svm.room_at(address).is_some() && self.context.usm.find(address).is_none();
        self.host_pointer().is_some_and(is_svm)
    }

    pub fn check_is_buffer(&self, name: &str) -> Result<()> {
        ensure!(self.object_type() == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "{name} is not a buffer");
        Ok(())
    }

    pub fn image(&self, name: &str) -> Result<&Image> {
        let Kind::Image(image) = &self.kind else { bail!(CL_INVALID_MEM_OBJECT, "{name} is not an image") };
        Ok(image)
    }

    pub fn pipe(&self, name: &str) -> Result<&Pipe> {
        let Kind::Pipe(pipe) = &self.kind else { bail!(CL_INVALID_MEM_OBJECT, "{name} is not a pipe") };
        Ok(pipe)
    }

    pub fn check_range(&self, offset: usize, size: usize) -> Result<()> {
        let limit = self.size;
        if offset > limit || size > limit - offset {
            bail!(CL_INVALID_VALUE, "offset {offset} and size {size} pass the end of a buffer of {limit} bytes");
        }
        Ok(())
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().count()
    }
}
