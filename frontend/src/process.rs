//! One compiler process, and the socket that leads to it.

use std::ffi::CStr;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::protocol::{self, Response};

const PROGRAM: &str = "clift-compiler";

/// The compiler's executable, which lies beside the library that holds this code.
pub fn locate() -> PathBuf {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `info` when it succeeds, and the name lives as long as this library.
    let library = unsafe {
        let found = libc::dladdr(locate as *const libc::c_void, info.as_mut_ptr()) != 0;
        if found { CStr::from_ptr(info.assume_init().dli_fname) } else { c"" }
    };
    let library = protocol::as_path(library.to_bytes());
    library.canonicalize().as_deref().unwrap_or(library).with_file_name(PROGRAM)
}

pub enum Failure {
    /// The process had ended, or the host had closed its socket, before it took the request.
    Gone,
    /// The process ended while it worked, for this reason.
    Died(String),
}

pub struct Process {
    child: Child,
    socket: ManuallyDrop<UnixStream>,
    /// The host may close the socket and get its number back for a file of its own.
    socket_identity: Option<(u64, u64)>,
    /// The process that started it. A forked child must leave it alone.
    owner: u32,
}

impl Process {
    pub fn start(program: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        // A clone's number is above 2, so the host cannot print into it after closing its standard streams.
        let socket = ours.try_clone()?;
        // The host's environment may preload libraries, and its process group gets the terminal's interrupts. Errors
        // of the dynamic linker arrive as last words.
        let child = Command::new(program)
            .env_clear()
            .process_group(0)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs.try_clone()?))
            .stderr(OwnedFd::from(theirs.try_clone()?))
            .spawn()?;
        let socket_identity = identity(&socket);
        Ok(Self { child, socket: ManuallyDrop::new(socket), socket_identity, owner: std::process::id() })
    }

    fn owns_socket(&self) -> bool {
        identity(&self.socket) == self.socket_identity
    }

    pub fn exchange(&mut self, request: &[u8]) -> Result<Response, Failure> {
        if self.owner != std::process::id() || !self.owns_socket() {
            return Err(Failure::Gone);
        }
        let sent = send(&self.socket, request);
        protocol::receive(&*self.socket).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => Failure::Died(error.to_string()),
            // A reset means that the process left the request unread.
            kind if sent.is_err() || kind == io::ErrorKind::ConnectionReset => Failure::Gone,
            _ => Failure::Died("the compiler process died".into()),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let is_ours = self.owner == std::process::id();
        if self.owns_socket() {
            // SAFETY: nothing uses the socket after this.
            let socket = unsafe { ManuallyDrop::take(&mut self.socket) };
            // Closing is not enough while a forked child holds a copy.
            if is_ours && socket.shutdown(Shutdown::Both).is_ok() {
                // It fails if the host ignores `SIGCHLD` or reaps every child itself.
                let _ = self.child.wait();
            }
        } else if is_ours && matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn identity(socket: &UnixStream) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `fstat` takes any number, and fills `status` when it succeeds.
    let status = unsafe { (libc::fstat(socket.as_raw_fd(), status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}

/// Writes without raising `SIGPIPE` in the host.
fn send(socket: &UnixStream, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        // SAFETY: the pointer and length are those of a slice.
        let sent = unsafe { libc::send(socket.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        match usize::try_from(sent).map_err(|_| io::Error::last_os_error()) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                // The process must not wait for the rest.
                let _ = socket.shutdown(Shutdown::Write);
                return Err(error);
            }
        }
    }
    Ok(())
}
