//! All that this crate needs of Linux and the C library.

mod keeper;

use std::ffi::{CStr, OsStr};
use std::io::{self, Read};
use std::mem::{ManuallyDrop, MaybeUninit, zeroed};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

pub(crate) use keeper::Keeper;

/// The dynamic linker calls this as it loads the library, while a relative path to the library still holds.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn find_the_compiler() {
        crate::installation::get();
    }
    find_the_compiler
};

/// The path by which the library that holds this code was loaded. It may be relative.
pub(crate) fn path_of_this_library() -> PathBuf {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `info` when it succeeds, and the name lives as long as this library.
    let name = unsafe {
        let found = libc::dladdr(path_of_this_library as *const libc::c_void, info.as_mut_ptr()) != 0;
        if found { CStr::from_ptr(info.assume_init().dli_fname) } else { c"" }
    };
    as_path(name.to_bytes()).to_owned()
}

/// Calls `handler` when the host calls `exit`, in this process and in those that it forks.
pub(crate) fn at_exit<T: Sync>(handler: extern "C" fn(&T), argument: &'static T) {
    unsafe extern "C" {
        fn __cxa_atexit(handler: *const libc::c_void, argument: *const libc::c_void, library: *const ())
        -> libc::c_int;
    }
    // SAFETY: the handler takes one pointer, which stays valid, and the library is never unloaded.
    unsafe { __cxa_atexit(handler as *const _, std::ptr::from_ref(argument).cast(), std::ptr::null()) };
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Makes a folder and those above it, for this user alone.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Runs `write` so that passing the host's limit on the size of files (`ulimit -f`) only gives an error.
///
/// Linux also sends `SIGXFSZ` to a thread that passes the limit, which by default ends the process.
pub fn without_file_size_signal<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: an empty set is all zeros, and the signal's number is valid.
    let signal = unsafe {
        let mut signal = zeroed();
        libc::sigaddset(&mut signal, libc::SIGXFSZ);
        signal
    };
    let _blocked = BlockedSignals::new(&signal);
    let result = write();
    if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge) {
        // SAFETY: the set is initialized, and with a time of zero the call takes the signal without waiting.
        unsafe { libc::sigtimedwait(&signal, null_mut(), &zeroed()) };
    }
    result
}

/// Blocks some signals on this thread until it is dropped.
struct BlockedSignals {
    previous_mask: libc::sigset_t,
}

impl BlockedSignals {
    fn new(signals: &libc::sigset_t) -> Self {
        // SAFETY: both sets are initialized.
        unsafe {
            let mut previous_mask = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut previous_mask);
            Self { previous_mask }
        }
    }

    fn all() -> Self {
        // SAFETY: a set is valid when zeroed.
        let signals = unsafe {
            let mut signals = zeroed();
            libc::sigfillset(&mut signals);
            signals
        };
        Self::new(&signals)
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is initialized.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.previous_mask, null_mut()) };
    }
}

/// Our end of a connection to another process. The host may close it, and get its number back for a file of its own.
pub(crate) struct Socket {
    stream: ManuallyDrop<UnixStream>,
    inode: Option<(u64, u64)>,
}

impl Socket {
    /// A socket, and the end for the other process.
    pub fn pair() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair()?;
        // A clone's number is above 2, so the host cannot print into it after closing its standard streams.
        let (ours, theirs) = (ours.try_clone()?, theirs.try_clone()?);
        Ok((Self { inode: inode(&ours), stream: ManuallyDrop::new(ours) }, theirs.into()))
    }

    pub fn is_open(&self) -> bool {
        inode(&self.stream) == self.inode
    }

    /// Writes without raising `SIGPIPE` in the host.
    pub fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        let number = self.stream.as_raw_fd();
        while !bytes.is_empty() {
            // SAFETY: the pointer and length are those of a slice.
            let sent = unsafe { libc::send(number, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
            match usize::try_from(sent).map_err(|_| io::Error::last_os_error()) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    // The other process must not wait for the rest.
                    let _ = self.stream.shutdown(Shutdown::Write);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    pub fn reader(&self) -> impl Read {
        &*self.stream
    }

    /// Ends the connection, which closing does not while a forked child holds a copy. Gives true if that worked.
    pub fn hang_up(&self) -> bool {
        self.is_open() && self.stream.shutdown(Shutdown::Both).is_ok()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.is_open() {
            // SAFETY: nothing uses the stream after this.
            unsafe { ManuallyDrop::drop(&mut self.stream) };
        }
    }
}

/// The device and inode of whatever has the stream's number now.
fn inode(stream: &UnixStream) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `fstat` takes any number, and fills `status` when it succeeds.
    let status = unsafe { (libc::fstat(stream.as_raw_fd(), status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}
