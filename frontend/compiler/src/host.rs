//! The compiler's tie to the process that started it: the socket and the handshake.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clift_frontend::protocol::{self, CompilerId};
use clift_system::server;
use clift_system::socket::Stream;

/// An idle process gives its memory back after this long. The client starts another when it needs one.
const IDLE_TIME: Duration = Duration::from_secs(30);

/// The socket that is this process's standard input. Call this once, before any file is opened.
pub fn connect() -> io::Result<Stream> {
    server::connect(IDLE_TIME)
}

/// Gives true if this is the compiler that the driver expects. If not, the driver gets the reason as last words.
pub fn shake_hands(mut socket: &Stream) -> bool {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    if protocol::receive::<CompilerId>(socket).is_ok_and(|expected| expected == protocol::compiler_id(&program)) {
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
