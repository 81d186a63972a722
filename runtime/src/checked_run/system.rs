//! What the output of reports and messages needs of Linux: ancestors, sockets, and writes that raise no signal.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::{self, ManuallyDrop};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

pub struct Process {
    pub id: u32,
    pub name: String,
    parent: u32,
}

impl Process {
    /// `entry` is an id, or `self`.
    fn read(entry: &str) -> Option<Self> {
        // The line starts "ID (NAME) STATE PARENT", and only the name may hold a bracket.
        let mut start = [0; 128];
        let length = File::open(format!("/proc/{entry}/stat")).ok()?.read(&mut start).ok()?;
        let line = String::from_utf8_lossy(&start[..length]);
        let (id, rest) = line.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let parent = rest.split(' ').nth(1)?;
        Some(Self { id: id.parse().ok()?, name: name.to_owned(), parent: parent.parse().ok()? })
    }

    pub(super) fn thread_names(&self) -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id)).into_iter().flatten().flatten();
        let names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
        names.map(|name| name.trim_end().to_owned()).collect()
    }
}

/// The visible ancestors of the process with this id, or else of this process. The parent comes first.
pub fn ancestors(id: Option<u32>) -> impl Iterator<Item = Process> {
    let entry = id.map_or("self".to_owned(), |id| id.to_string());
    std::iter::successors(Process::read(&entry), |child| Process::read(&child.parent.to_string())).skip(1)
}

pub(super) enum Address {
    Abstract(String),
    File(PathBuf),
}

/// A connection whose descriptor the host may close, and then use for a file of its own.
pub(super) struct Socket {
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

/// One appending write keeps the lines of several processes apart.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_without_signals(&File::options().append(true).create(true).open(path)?, bytes)
}

pub fn write_to_stderr(bytes: &[u8]) -> io::Result<()> {
    // SAFETY: the descriptor is only written to, and never closed.
    let stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
    write_without_signals(&stderr, bytes)
}

fn signal_set(signals: &[libc::c_int]) -> libc::sigset_t {
    // SAFETY: an empty set is all zeros.
    unsafe {
        let mut set = mem::zeroed();
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// A write past `ulimit -f`, or to a pipe with no reader, raises a signal that would end the host. This only fails.
fn write_without_signals(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let mut old_mask = signal_set(&[]);
    // SAFETY: both sets are initialized.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signal_set(&[libc::SIGXFSZ, libc::SIGPIPE]), &mut old_mask) };
    let result = file.write_all(bytes);
    let raised = match result.as_ref().map_err(io::Error::kind) {
        Err(io::ErrorKind::FileTooLarge) => Some(libc::SIGXFSZ),
        Err(io::ErrorKind::BrokenPipe) => Some(libc::SIGPIPE),
        _ => None,
    };
    // SAFETY: the sets are initialized, and a timeout of zero takes a pending signal without waiting.
    unsafe {
        if let Some(signal) = raised {
            libc::sigtimedwait(&signal_set(&[signal]), null_mut(), &mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &old_mask, null_mut());
    }
    result
}
