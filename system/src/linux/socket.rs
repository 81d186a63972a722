//! The driver's end of a connection to another process of Clift.

use std::fs::File;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;

use super::files;

/// A connection in one of Clift's own processes, where nobody else closes it.
pub type Stream = UnixStream;

pub enum Address {
    Abstract(String),
    File(PathBuf),
}

/// A connection whose descriptor the host may close, and then use for a file of its own.
pub struct Socket {
    file: ManuallyDrop<File>,
    identity: [u64; 2],
}

impl Socket {
    fn new(stream: Stream) -> io::Result<Self> {
        let file = File::from(OwnedFd::from(above_standard_streams(stream)?));
        Ok(Self { identity: files::identity(&file.metadata()?), file: ManuallyDrop::new(file) })
    }

    /// A socket, and the end for the other process.
    pub fn pair() -> io::Result<(Self, Stream)> {
        let (ours, theirs) = Stream::pair()?;
        Ok((Self::new(ours)?, above_standard_streams(theirs)?))
    }

    pub fn connect(address: &Address) -> io::Result<Self> {
        let address = match address {
            Address::Abstract(name) => SocketAddr::from_abstract_name(name)?,
            Address::File(path) => SocketAddr::from_pathname(path)?,
        };
        Self::new(Stream::connect_addr(&address)?)
    }

    /// False once the host has closed the descriptor.
    pub fn is_ours(&self) -> bool {
        self.file.metadata().is_ok_and(|file| files::identity(&file) == self.identity)
    }

    /// Writes without raising `SIGPIPE` in the host.
    pub fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            // SAFETY: the bytes are valid.
            let sent =
                unsafe { libc::send(self.file.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
            match usize::try_from(sent).map_err(|_| io::Error::last_os_error()) {
                Ok(sent) => bytes = &bytes[sent..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    // The other process must not wait for the rest.
                    self.shut_down(libc::SHUT_WR);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// Ends the connection, which closing does not while a forked child holds a copy. Gives true if that worked.
    pub fn hang_up(&self) -> bool {
        self.is_ours() && self.shut_down(libc::SHUT_RDWR)
    }

    fn shut_down(&self, directions: libc::c_int) -> bool {
        // SAFETY: the call takes only numbers.
        unsafe { libc::shutdown(self.file.as_raw_fd(), directions) == 0 }
    }
}

/// A clone's number is above 2, so a host that has closed its standard streams cannot print into it.
fn above_standard_streams(stream: Stream) -> io::Result<Stream> {
    stream.try_clone()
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
