//! Everything that the command needs of Linux and its C library.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::{self, Permissions};
use std::io;
use std::mem;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::SocketAddr;
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};

// Files

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, permissions(mode))
}

/// A write past `ulimit -f` would end this process.
pub fn allows_file_of(bytes: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    bytes as u64 <= limit.rlim_cur
}

/// Lets every user read what this process creates from now on.
pub fn create_files_readable() {
    // SAFETY: it only sets this process's mask.
    unsafe { libc::umask(0o022) };
}

pub fn is_executable(file: &fs::Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// True for a folder like `/tmp`, where users who do not trust each other add files.
pub fn is_shared(folder: &fs::Metadata) -> bool {
    folder.mode() & libc::S_ISVTX != 0
}

/// True if this user owns the file, and no other may write to it.
pub fn is_ours_alone(file: &fs::Metadata) -> bool {
    file.uid() == user() && file.mode() & 0o022 == 0
}

fn user() -> u32 {
    // SAFETY: `geteuid` has no requirements.
    unsafe { libc::geteuid() }
}

/// The loaded library that holds an address.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `dladdr` fills `info` when it succeeds, and the name lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then(|| path_of(CStr::from_ptr(info.dli_fname).to_bytes()))
    }
}

// Sockets

/// An abstract socket has no file, so any user can reach it and it leaves nothing behind.
pub fn listen_in_abstract(name: &str) -> io::Result<Listener> {
    Listener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

pub struct Peer {
    pub process: u32,
    /// It runs as this process's user, or as root.
    pub is_trusted: bool,
}

pub fn peer(stream: &Stream) -> Option<Peer> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: `peer` has the type and the size of this option.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    (status == 0).then(|| Peer { process: peer.pid as u32, is_trusted: peer.uid == user() || peer.uid == 0 })
}

/// The command holds a socket for each process that uses Clift.
pub fn allow_many_descriptors() {
    // SAFETY: the limit is initialized by the first call.
    unsafe {
        let mut limit: libc::rlimit = mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

// Processes

/// Names the calling thread, and with the main thread the process. Linux keeps 15 bytes.
pub fn set_thread_name(name: &str) {
    let name = format!("{name}\0");
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() {
    // SAFETY: it only sets a flag of this process.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize) };
}

/// Runs the command in place of this process. It returns only if that fails.
pub fn replace_process(command: &mut Command) -> io::Error {
    command.exec()
}

/// A command that runs this program again, under another name.
pub fn own_program_as(name: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(name);
    command
}

/// Has the command's process killed if this one is.
pub fn end_with_us(command: &mut Command) {
    // SAFETY: `prctl` may be called after a fork.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as usize);
            Ok(())
        })
    };
}

/// A child that has ended, with its id.
pub fn reap() -> Option<(u32, ExitStatus)> {
    let mut status = 0;
    // SAFETY: `status` is writable.
    let child = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    (child > 0).then(|| (child as u32, ExitStatus::from_raw(status)))
}

pub fn fatal_signal(status: ExitStatus) -> Option<c_int> {
    status.signal()
}

pub fn shares_our_group(process: u32) -> bool {
    // SAFETY: neither call has requirements.
    unsafe { libc::getpgid(process as i32) == libc::getpgrp() }
}

pub fn descendants() -> Vec<u32> {
    let mut found = Vec::new();
    let mut parents = vec![std::process::id()];
    while let Some(parent) = parents.pop() {
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in children.split_whitespace().filter_map(|id| id.parse().ok()) {
                found.push(child);
                parents.push(child);
            }
        }
    }
    found
}

pub fn process_name(process: u32) -> String {
    fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default().trim_end().to_owned()
}

/// The `NAME=VALUE` strings that a process started with, unless it is gone or another user's.
pub fn first_environment(process: u32) -> Option<Vec<Vec<u8>>> {
    let strings = fs::read(format!("/proc/{process}/environ")).ok()?;
    Some(strings.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
}

/// The files whose code a process has loaded.
pub fn loaded_code(process: u32) -> Vec<PathBuf> {
    let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    let file_of = |line: &[u8]| {
        let permissions = line.split(|&byte| byte == b' ').nth(1)?;
        let path_start = line.iter().position(|&byte| byte == b'/')?;
        permissions.contains(&b'x').then(|| path_of(&line[path_start..]))
    };
    maps.split(|&byte| byte == b'\n').filter_map(file_of).collect()
}

// Signals

/// The signals that one process sends to another, and that can be caught.
pub fn signals_between_processes() -> impl Iterator<Item = c_int> {
    use libc::{SIGABRT, SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH};
    let ordinary = [SIGABRT, SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH];
    ordinary.into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX())
}

pub fn send_signal(process: u32, signal: c_int) {
    // SAFETY: `kill` has no requirements.
    unsafe { libc::kill(process as i32, signal) };
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: the call only reads the action.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn ignore(signal: c_int) {
    // SAFETY: the action is a valid one.
    unsafe { libc::signal(signal, libc::SIG_IGN) };
}

/// Lets a signal do to this process what it would without a handler.
pub fn take_default_action(signal: c_int) {
    // SAFETY: an action of zeros is the default one, and the old one is put back.
    unsafe {
        let mut handler = mem::zeroed();
        libc::sigaction(signal, &mem::zeroed(), &mut handler);
        libc::raise(signal);
        libc::sigaction(signal, &handler, null_mut());
    }
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: an empty set is all zeros.
    unsafe {
        let mut set = mem::zeroed();
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

pub fn unblock_signals() {
    // SAFETY: the set is initialized.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &set_of([]), null_mut()) };
}

/// Has the command's process start with the signals of [`signals_between_processes`] blocked.
pub fn block_signals_in(command: &mut Command) {
    let signals = set_of(signals_between_processes());
    // SAFETY: the set is initialized, and `sigprocmask` may be called after a fork.
    unsafe {
        command.pre_exec(move || {
            libc::sigprocmask(libc::SIG_BLOCK, &signals, null_mut());
            Ok(())
        })
    };
}

/// Says whether this blocked signal was pending. It no longer is.
pub fn take_pending(signal: c_int) -> bool {
    // SAFETY: the set is initialized, and a timeout of zeros does not wait.
    unsafe { libc::sigtimedwait(&set_of([signal]), null_mut(), &mem::zeroed()) == signal }
}
