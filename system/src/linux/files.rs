//! Files, and the host's standard streams.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::signal_mask;

/// The path that C's functions would take these bytes for.
pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The device and the inode, which tell a file from every other.
pub fn identity(file: &Metadata) -> [u64; 2] {
    [file.dev(), file.ino()]
}

/// When a file was last changed, in seconds since 1970.
pub fn modification_time(file: &Metadata) -> i64 {
    file.mtime()
}

/// The `errno` of an error. One that did not come from the system counts as a missing file.
pub fn error_number(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(libc::ENOENT)
}

/// Runs a `body` that writes to files. A write past the limit of `ulimit -f`, or to a pipe with no reader, raises a signal
/// that would end the host's process. Here it only fails.
pub fn without_write_signals<T>(body: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let raised_by = |error: &io::Error| match error.kind() {
        io::ErrorKind::FileTooLarge => Some(libc::SIGXFSZ),
        io::ErrorKind::BrokenPipe => Some(libc::SIGPIPE),
        _ => None,
    };
    signal_mask::with_blocked(&[libc::SIGXFSZ, libc::SIGPIPE], || {
        let result = body();
        if let Some(signal) = result.as_ref().err().and_then(raised_by) {
            signal_mask::take_pending(signal);
        }
        result
    })
}

/// Runs a `body` that reads what `/proc` says of the CPU or of this process. An emulator answers with a file that it writes
/// in this thread, which may pass the limit of `ulimit -f`. Here that only cuts the answer short.
pub(super) fn reading_proc<T>(body: impl FnOnce() -> T) -> T {
    signal_mask::with_blocked(&[libc::SIGXFSZ], || {
        let was_pending = signal_mask::is_pending(libc::SIGXFSZ);
        let result = body();
        if !was_pending {
            signal_mask::take_pending(libc::SIGXFSZ);
        }
        result
    })
}

/// Adds to a file in one write, which keeps the lines of several processes apart. The file is opened anew, since the
/// host may close any descriptor that we keep.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    without_write_signals(|| File::options().create(true).append(true).open(path)?.write_all(bytes))
}

/// Where `perf` looks for the names of code that this process has made.
pub fn perf_map_path() -> PathBuf {
    format!("/tmp/perf-{}.map", std::process::id()).into()
}

/// As [`append`], in a folder where other users can plant symbolic links.
pub fn append_without_following_links(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(path)?;
    without_write_signals(|| file.write_all(bytes))
}

/// Writes to standard error in one piece, with no lock that a fork could leave held.
pub fn write_to_standard_error(bytes: &[u8]) {
    // SAFETY: the descriptor is only written to, and never closed.
    let mut stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
    // If standard error is closed, there is nobody to tell.
    let _ = without_write_signals(|| stderr.write_all(bytes));
}

/// Writes through C's `stdout`, so that the bytes keep their place among those that the host prints.
pub fn write_to_standard_output(bytes: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the bytes are valid, and C's streams lock themselves.
    unsafe {
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}

pub(super) fn read_trimmed(path: impl AsRef<Path>) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).trim().into())
}

pub(super) fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    read_trimmed(path)?.parse().ok()
}
