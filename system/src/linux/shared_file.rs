//! Maps a file whose descriptor the host has given to the driver.

use std::io;

use memmap2::MmapRaw;

/// All of a file, which others may be reading and writing too.
pub struct SharedFile(MmapRaw);

impl SharedFile {
    /// The descriptor stays open.
    pub fn map(descriptor: i32) -> io::Result<Self> {
        if descriptor < 0 {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        MmapRaw::map_raw(descriptor).map(Self)
    }

    pub fn start(&self) -> usize {
        self.0.as_ptr() as usize
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Gives nothing if the file is too short.
    pub fn first_words<const COUNT: usize>(&self) -> Option<[usize; COUNT]> {
        // SAFETY: the mapping starts at a page, and has these bytes.
        (self.size() >= size_of::<[usize; COUNT]>()).then(|| unsafe { self.0.as_ptr().cast::<[usize; COUNT]>().read() })
    }
}

/// Mappings of the file stay.
///
/// # Safety
/// The host has given the descriptor away.
pub unsafe fn close(descriptor: i32) {
    // SAFETY: nothing else owns the descriptor.
    unsafe { libc::close(descriptor) };
}
