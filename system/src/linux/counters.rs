//! Counters that lie in a file, and so outlast their process however it ends.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};

use super::files::without_write_signals;

/// The file holds each counter in eight bytes, in the machine's order.
pub struct FileCounters(MmapRaw);

impl FileCounters {
    /// Maps `count` counters, of which there is at least one. Those that the file lacks start at zero.
    pub fn open(path: &Path, count: usize) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let size = count * size_of::<u64>();
        // Without its blocks, a full disk would end the process at a later write to the mapping.
        // SAFETY: the descriptor is open.
        without_write_signals(|| match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, size as libc::off_t) } {
            0 => Ok(()),
            error => Err(io::Error::from_raw_os_error(error)),
        })?;
        MmapOptions::new().len(size).map_raw(&file).map(Self)
    }

    pub fn get(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is writable, starts at a page and lives as long as `self`. All who share it use atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / size_of::<u64>()) }
    }
}
