//! The life of a program that a [`Keeper`](super::keeper::Keeper) has started. It serves its client on the socket that is
//! its standard input.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Duration;

use super::socket::Stream;
use super::{children, signals};

const SOCKET: libc::c_int = libc::STDIN_FILENO;
const FIRST_INHERITED_FILE: libc::c_int = 3;
/// The argument with which the program leaves its parent.
pub(super) const DETACH: &CStr = c"--detach";

/// Takes the socket, and sheds the files that the process has inherited. A read fails after `idle_time`.
///
/// This must be the first thing that the program does, before it opens a file or starts a thread.
pub fn connect(idle_time: Duration) -> io::Result<Stream> {
    // SAFETY: nothing else in this process uses its standard input.
    let socket = unsafe { Stream::from_raw_fd(SOCKET) };
    socket.set_read_timeout(Some(idle_time))?;
    close_inherited_files();
    discard_output();
    let is_to_detach = std::env::args_os().nth(1).is_some_and(|option| option.as_encoded_bytes() == DETACH.to_bytes());
    if !(is_to_detach && become_an_orphan()) {
        // The socket alone would not tell of the host's end while a forked child holds a copy of it.
        children::end_with_parent();
    }
    signals::survive_file_size_limit();
    Ok(socket)
}

/// Goes on in a child and ends this process, or gives false if it cannot.
fn become_an_orphan() -> bool {
    // SAFETY: the process has one thread.
    match unsafe { libc::fork() } {
        -1 => false,
        0 => true,
        _ => exit(),
    }
}

/// Whoever reads a pipe of the host's would otherwise wait for this process to end.
fn close_inherited_files() {
    // SAFETY: the process has no files of its own yet.
    if unsafe { libc::syscall(libc::SYS_close_range, FIRST_INHERITED_FILE, u32::MAX, 0) } == 0 {
        return;
    }
    // Linux before 5.9 lacks that call, and some sandboxes refuse it. The limit on open files may be a billion, so
    // trying every number is the last resort.
    let open_files: Vec<libc::c_int> = match std::fs::read_dir("/proc/self/fd") {
        Ok(entries) => entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect(),
        // SAFETY: the call takes only a number.
        Err(_) => (0..unsafe { libc::sysconf(libc::_SC_OPEN_MAX) }.min(1 << 20) as libc::c_int).collect(),
    };
    for number in open_files.into_iter().filter(|&number| number >= FIRST_INHERITED_FILE) {
        // SAFETY: the process has no files of its own, now that the listing is closed.
        unsafe { libc::close(number) };
    }
}

/// The other two standard streams are the socket too, where stray output would break a message.
fn discard_output() {
    let Ok(null) = File::options().write(true).open("/dev/null") else { return };
    for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: the standard streams stay open, and no other object owns them.
        unsafe { libc::dup2(null.as_raw_fd(), stream) };
    }
}

/// It may be called from a signal handler.
pub(super) fn has_client_hung_up() -> bool {
    let mut socket = libc::pollfd { fd: SOCKET, events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: there is one entry, and the call does not wait.
    unsafe { libc::poll(&mut socket, 1, 0) > 0 }
}

/// Ends the process at once. Running its destructors would only keep the client waiting.
pub fn exit() -> ! {
    // SAFETY: `_exit` has no requirements.
    unsafe { libc::_exit(0) }
}

/// Sends last words to the client, and ends the process. It may be called from a signal handler.
pub fn die(words: &[&[u8]]) -> ! {
    for part in words {
        // SAFETY: the pointer and length are those of a slice.
        unsafe { libc::write(SOCKET, part.as_ptr().cast(), part.len()) };
    }
    exit()
}
