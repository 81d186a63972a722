//! Listens to the driver in every process of a checked run. `runtime/src/checked_run.rs` is the other end, and says how a
//! process finds the sockets.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use clift_report::Greeting;
use clift_runtime::checked_run::{PROCESS_NAME, SOCKET_PREFIX};
use clift_system::ancestors::ancestors;
use clift_system::listener::{self, SocketListener};
use clift_system::socket::Stream;
use clift_system::sync::Lock;
use clift_system::{permissions, threads};
use tempfile::TempDir;

use super::tally::Tally;
use crate::files;

const SOCKET_FILE: &str = "socket";
/// A reader that has caught up pauses for this long. Otherwise each launch would pay for waking it. A socket holds about
/// 270 short records, which take a process longer than this to make.
const PAUSE: Duration = Duration::from_micros(500);

pub struct Server {
    state: Arc<ServerState>,
    /// The folder of the socket file. There is none if the temporary folder is unusable, and ancestors are then the only way.
    folder: Option<TempDir>,
}

struct ServerState {
    greeting: Greeting,
    tally: Lock<Tally>,
    /// Absent once the run has ended.
    readers: Lock<Option<Vec<ReaderThread>>>,
}

/// The thread that reads one process's records.
struct ReaderThread {
    stream: Weak<Stream>,
    thread: JoinHandle<()>,
}

impl Server {
    /// Call this on the main thread.
    pub fn start(greeting: Greeting) -> io::Result<Self> {
        let state = Arc::new(ServerState { greeting, tally: Lock::default(), readers: Lock::new(Some(Vec::new())) });
        threads::set_name(PROCESS_NAME);
        // A thread's name has room for nine digits after the prefix.
        let name = format!("{SOCKET_PREFIX}{:09x}", RandomState::new().hash_one(0) >> 28);
        state.accept_on(listener::listen_in_abstract(&name)?, &name)?;
        Ok(Self { folder: state.accept_on_file().ok(), state })
    }

    pub fn socket_file(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.path().join(SOCKET_FILE))
    }

    /// Takes all that has been sent so far. A process that lives on can send no more.
    pub fn finish(self) -> Tally {
        let readers = self.state.readers.lock().take().unwrap_or_default();
        for stream in readers.iter().filter_map(|reader| reader.stream.upgrade()) {
            // It fails only if the other end has gone, which ends the reader too.
            let _ = stream.shutdown(Shutdown::Read);
        }
        for reader in readers {
            reader.thread.join().expect("a reader does not panic");
        }
        std::mem::take(&mut self.state.tally.lock())
    }
}

/// Every user can connect, since tests may run as another. But strangers have no say in the run.
fn belongs_to_the_run(stream: &Stream) -> bool {
    listener::peer(stream).is_some_and(|peer| {
        peer.is_trusted || ancestors(Some(peer.process)).any(|ancestor| ancestor.id == std::process::id())
    })
}

impl ServerState {
    fn accept_on_file(self: &Arc<Self>) -> io::Result<TempDir> {
        let folder = files::temporary_folder("clift-", 0o711)?;
        let path = folder.path().join(SOCKET_FILE);
        let listener = SocketListener::bind(&path)?;
        permissions::set_mode(&path, 0o666)?;
        self.accept_on(listener, "listener")?;
        Ok(folder)
    }

    /// Returns once the new thread bears its name.
    fn accept_on(self: &Arc<Self>, listener: SocketListener, thread_name: &str) -> io::Result<()> {
        let state = self.clone();
        let (started, has_started) = mpsc::channel::<()>();
        thread::Builder::new().name(thread_name.into()).spawn(move || {
            drop(started);
            for stream in listener.incoming() {
                match stream {
                    Ok(stream) if belongs_to_the_run(&stream) => state.admit(stream),
                    Ok(_) => {}
                    // The process waits until a descriptor is free.
                    Err(_) => thread::sleep(PAUSE),
                }
            }
        })?;
        let _ = has_started.recv();
        Ok(())
    }

    /// A process sends nothing before its greeting, so `finish` knows of every one that has.
    fn admit(self: &Arc<Self>, stream: Stream) {
        let mut readers = self.readers.lock();
        let Some(readers) = readers.as_mut() else { return };
        readers.retain(|reader| !reader.thread.is_finished());
        let state = self.clone();
        let stream = Arc::new(stream);
        let weak = Arc::downgrade(&stream);
        match thread::Builder::new().name("reader".into()).spawn(move || state.read(&stream)) {
            Ok(thread) => readers.push(ReaderThread { stream: weak, thread }),
            Err(error) => self.tally.lock().loss = Some(format!("cannot start a thread: {error}")),
        }
    }

    fn read(&self, mut stream: &Stream) {
        self.tally.lock().processes += 1;
        let greeting = serde_json::to_string(&self.greeting).expect("a greeting is JSON");
        if stream.write_all(format!("{greeting}\n").as_bytes()).is_err() {
            return;
        }
        let mut lines = BufReader::with_capacity(64 << 10, stream);
        let mut line = Vec::new();
        while let Ok(1..) = lines.read_until(b'\n', &mut line) {
            match serde_json::from_slice(&line) {
                Ok(record) => self.tally.lock().add(record),
                Err(error) => {
                    let cause = "a process died as it sent one, or has another release of Clift";
                    self.tally.lock().loss = Some(format!("{cause} ({error})"));
                }
            }
            line.clear();
            if lines.buffer().is_empty() {
                thread::sleep(PAUSE);
            }
        }
    }
}
