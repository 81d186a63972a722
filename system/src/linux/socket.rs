//! The driver's end of a connection to another process of Clift.

use std::fs::File;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;

pub enum Address {
    Abstract(String),
    File(PathBuf),
}

/// A connection whose descriptor the host may close, and then use for a file of its own.
pub struct Socket {
    file: ManuallyDrop<File>,
    /// The device and the inode.
    identity: (u64, u64),
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Socket {
    pub fn connect(address: &Address) -> io::Result<Self> {
        let address = match address {
            Address::Abstract(name) => SocketAddr::from_abstract_name(name)?,
            Address::File(path) => SocketAddr::from_pathname(path)?,
        };
        // A clone never takes the number of a standard stream that the host has closed.
        let stream = UnixStream::connect_addr(&address)?.try_clone()?;
        let file = File::from(OwnedFd::from(stream));
        Ok(Self { identity: identity(&file)?, file: ManuallyDrop::new(file) })
    }

    pub fn is_ours(&self) -> bool {
        identity(&self.file).is_ok_and(|identity| identity == self.identity)
    }

    pub fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            // SAFETY: the bytes are valid.
            let sent =
                unsafe { libc::send(self.file.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
            match usize::try_from(sent).map_err(|_| io::Error::last_os_error()) {
                Ok(sent) => bytes = &bytes[sent..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) }
        }
    }
}
