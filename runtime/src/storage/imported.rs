//! Memory that Mesa's software Vulkan driver, lavapipe, has exported as an opaque file descriptor.
//!
//! Such a file starts with two words: its own size, and the offset at which the memory begins.

use clift_device::BASE_ALIGNMENT;
use clift_system::shared_file::SharedFile;
use opencl_sys::CL_INVALID_PROPERTY;

use crate::{Result, error};

pub struct ImportedMemory {
    file: SharedFile,
    offset: usize,
}

impl ImportedMemory {
    /// The descriptor stays open.
    pub fn map(descriptor: i32) -> Result<Self> {
        let refusal =
            |reason: &str| error!(CL_INVALID_PROPERTY, "file descriptor {descriptor} cannot be imported: {reason}");
        let file = SharedFile::map(descriptor).map_err(|reason| refusal(&reason.to_string()))?;
        match file.first_words() {
            Some([size, offset])
                if size == file.size() && (1..size).contains(&offset) && offset.is_multiple_of(BASE_ALIGNMENT) =>
            {
                Ok(Self { file, offset })
            }
            _ => Err(refusal("it is not memory that Mesa's lavapipe has exported")),
        }
    }

    pub fn address(&self) -> usize {
        self.file.start() + self.offset
    }

    pub fn size(&self) -> usize {
        self.file.size() - self.offset
    }

    /// The bytes of a row and the rows of a slice that lavapipe gives an image, with either tiling. It pads an image of
    /// two or three dimensions to blocks of 4 by 4 pixels, and each row to a cache line, which it takes to be 8 bytes on
    /// AArch64.
    pub fn padded([width, height]: [usize; 2], dimensions: usize, pixel_size: usize) -> [usize; 2] {
        let rows = if dimensions == 1 { 1 } else { height.next_multiple_of(4) };
        let line = if cfg!(target_arch = "x86_64") { 64 } else { 8 };
        [(width.next_multiple_of(4) * pixel_size).next_multiple_of(line), rows]
    }
}
