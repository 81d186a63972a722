//! The command's end of its connections: sockets that listen, and who is calling.

use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::permissions::user;
use super::socket::Stream;

pub type SocketListener = UnixListener;

/// An abstract socket has no file, so any user can reach it and it leaves nothing behind.
pub fn listen_in_abstract(name: &str) -> io::Result<SocketListener> {
    SocketListener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

/// Returns once a read would not block, or a signal has come. It takes nothing from the stream.
pub fn wait_for_input(stream: &Stream) {
    let mut request = libc::pollfd { fd: stream.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: there is one request, and it is writable.
    unsafe { libc::poll(&mut request, 1, -1) };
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
