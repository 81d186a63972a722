//! The properties of a new buffer or image, and the import of the external memory that they may name.

use clift_device::Extension;
use clift_runtime::memory::{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, Import};
use clift_runtime::storage::{ImportedMemory, MemFlags};
use clift_system::shared_file;

use crate::prelude::*;

const OPAQUE_FD: cl_mem_properties = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR as _;

#[derive(Default)]
pub struct MemoryProperties {
    /// The list as the host gave it.
    words: Vec<cl_mem_properties>,
    descriptor: Option<i32>,
    devices: Vec<Arc<Device>>,
}

impl MemoryProperties {
    /// Reads the list, in which the devices are a list of their own.
    #[expect(unsafe_code)]
    pub fn read(list: UnknownLength<cl_mem_properties>, context: &Context, is_buffer: bool) -> Result<Self> {
        let has = |extension| context.features().has_extension(extension);
        let (mut words, mut names) = (Vec::new(), Vec::new());
        let mut next_word = || {
            // SAFETY: the loop below stops at the zero that ends the list, and at any name that it does not expect.
            let word = unsafe { list.at(words.len()) };
            words.extend(word);
            word.unwrap_or(0)
        };
        let (mut descriptor, mut devices) = (None, Vec::new());
        while let name @ 1.. = next_word() {
            ensure!(!names.contains(&name), CL_INVALID_PROPERTY, "properties has {name:#x} twice");
            names.push(name);
            match (name, next_word()) {
                (CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 0 | 1) if is_buffer && has(Extension::BufferDeviceAddress) => {}
                (OPAQUE_FD, value) if has(Extension::ExternalMemoryOpaqueFd) => descriptor = Some(value as i32),
                (CL_MEM_DEVICE_HANDLE_LIST_KHR, mut handle) if has(Extension::ExternalMemory) => {
                    while handle != CL_MEM_DEVICE_HANDLE_LIST_END_KHR {
                        let device = Handle::<Device>::from_address(handle as usize).get()?;
                        context.check_device(&device)?;
                        devices.push(device);
                        handle = next_word();
                    }
                }
                (_, value) => bail!(CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported"),
            }
        }
        let is_needless = names.contains(&CL_MEM_DEVICE_HANDLE_LIST_KHR) && descriptor.is_none();
        ensure!(!is_needless, CL_INVALID_PROPERTY, "properties has a list of devices, but no external memory");
        Ok(Self { words, descriptor, devices })
    }

    /// Calls `make` with the list and any memory to import. If that succeeds, the descriptor is ours, and is closed.
    #[expect(unsafe_code)]
    pub fn create(
        self,
        flags: MemFlags,
        host: usize,
        make: impl FnOnce(Vec<cl_mem_properties>, Option<Import>) -> Result<Arc<Memory>>,
    ) -> Result<Arc<Memory>> {
        let Some(descriptor) = self.descriptor else { return make(self.words, None) };
        ensure!(
            !flags.intersects(MemFlags::PLACEMENT),
            CL_INVALID_VALUE,
            "external memory takes no flags for host_ptr"
        );
        ensure!(host == 0, CL_INVALID_HOST_PTR, "external memory takes no host_ptr");
        let import = Import { memory: ImportedMemory::map(descriptor)?, devices: self.devices };
        // SAFETY: the specification has an import that succeeds take the descriptor over.
        make(self.words, Some(import)).inspect(|_| unsafe { shared_file::close(descriptor) })
    }
}
