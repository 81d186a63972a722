//! The compiler's tie to the process that started it: the socket, the handshake, and what must not be inherited.

use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use clift_frontend::protocol::{self, Identity};

/// An idle process gives its memory back after this long. The client starts another when it needs one.
const IDLE_TIME: Duration = Duration::from_secs(30);
const FIRST_INHERITED_FILE: libc::c_int = 3;

/// The socket that is this process's standard input. Call it once, before any file is opened.
pub fn connect() -> io::Result<UnixStream> {
    // SAFETY: nothing else in this process uses its standard input.
    let socket = unsafe { UnixStream::from_raw_fd(libc::STDIN_FILENO) };
    socket.set_read_timeout(Some(IDLE_TIME))?;
    close_inherited_files();
    // SAFETY: these calls take only numbers.
    unsafe {
        // The socket alone would not tell of the host's end while a forked child holds a copy of it.
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        // A dump that passes the host's limit on the size of files must not fail the build.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    Ok(socket)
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

/// Gives true if this is the compiler that the driver expects. If not, the driver gets the reason as last words.
pub fn shake_hands(mut socket: &UnixStream) -> bool {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    if protocol::receive::<Identity>(socket).is_ok_and(|expected| expected == protocol::identity_of(&program)) {
        return true;
    }
    let _ = write!(
        socket,
        "{} is from another build of Clift than the driver that this program loaded; \
         restart the program if Clift was upgraded while it ran, and otherwise install Clift again",
        program.display()
    );
    false
}
