//! One compiler process, and the socket that leads to it.

use std::io;

use clift_system::keeper::Keeper;
use clift_system::socket::Socket;

use crate::installation::Installation;
use crate::protocol::{self, Response};

pub enum NoResponse {
    /// The process had ended, or the host had closed its socket, before it took the request.
    Gone,
    /// The process ended while it worked, for this reason.
    Died(String),
}

pub struct CompilerProcess {
    /// Absent once the process has been ended.
    keeper: Option<Keeper>,
    socket: Socket,
    /// The id of the process that started this one. A forked child must leave it alone.
    owner: u32,
}

impl CompilerProcess {
    pub fn start(installation: &Installation) -> io::Result<Self> {
        let (socket, theirs) = Socket::pair()?;
        socket.send(&protocol::frame(&installation.compiler_id))?;
        // The socket is the process's standard error too, so errors of the dynamic linker arrive as last words.
        let keeper = Keeper::start(&installation.program, theirs)?;
        Ok(Self { keeper: Some(keeper), socket, owner: std::process::id() })
    }

    pub fn exchange(&mut self, request: &[u8]) -> Result<Response, NoResponse> {
        if self.owner != std::process::id() || !self.socket.is_ours() {
            return Err(NoResponse::Gone);
        }
        let sent = self.socket.send(request);
        protocol::receive(&mut self.socket).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => NoResponse::Died(error.to_string()),
            // A reset means that the process left the request unread.
            kind if sent.is_err() || kind == io::ErrorKind::ConnectionReset => NoResponse::Gone,
            _ => NoResponse::Died("the compiler process died".into()),
        })
    }

    /// Ends the process. An error says why it never started.
    pub fn end(&mut self) -> io::Result<()> {
        let Some(keeper) = self.keeper.take() else { return Ok(()) };
        if self.owner != std::process::id() {
            // The keeper's thread does not exist in a forked child.
            std::mem::forget(keeper);
            return Ok(());
        }
        // If the host has closed the socket, the process ends by itself and its keeper reaps it.
        if self.socket.hang_up() { keeper.wait() } else { Ok(()) }
    }
}

impl Drop for CompilerProcess {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
