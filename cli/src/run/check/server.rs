//! Listens to the driver in every process of a checked run. `runtime/src/checked_run.rs` is the other end, and says how a
//! process finds the sockets.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};
use std::thread::{self, JoinHandle};

use clift_report::Greeting;
use clift_runtime::checked_run::{PROCESS_NAME, SOCKET_PREFIX};
use clift_system::ancestors::ancestors;
use clift_system::listener::{self, Peer, SocketListener};
use clift_system::socket::Stream;
use clift_system::sync::Lock;
use clift_system::{permissions, threads};
use tempfile::TempDir;

use super::connection::{Connection, PAUSE};
use super::tally::Tally;
use crate::files;

const SOCKET_FILE: &str = "socket";

pub struct Server {
    state: Arc<ServerState>,
    /// The name of the abstract socket.
    name: String,
    /// The folder of the socket file. There is none if the temporary folder is unusable, and ancestors are then the only way.
    folder: Option<TempDir>,
}

pub struct ServerState {
    /// A line of JSON.
    greeting: String,
    /// The process whose descendants make up the run.
    root: u32,
    pub tally: Lock<Tally>,
    /// Absent once the run has ended.
    readers: Lock<Option<Vec<ReaderThread>>>,
}

/// The thread that reads one process's records.
struct ReaderThread {
    connection: Weak<Connection>,
    thread: JoinHandle<()>,
}

impl Server {
    /// Call this on the main thread.
    pub fn start(greeting: &Greeting, root: u32) -> io::Result<Self> {
        let greeting = serde_json::to_string(greeting)? + "\n";
        let state =
            Arc::new(ServerState { greeting, root, tally: Lock::default(), readers: Lock::new(Some(Vec::new())) });
        threads::set_name(PROCESS_NAME);
        // A thread's name has room for nine digits after the prefix.
        let name = format!("{SOCKET_PREFIX}{:09x}", RandomState::new().hash_one(0) >> 28);
        state.accept_on(listener::listen_in_abstract(&name)?, &name)?;
        Ok(Self { folder: state.accept_on_file().ok(), state, name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn state(&self) -> &Arc<ServerState> {
        &self.state
    }

    pub fn socket_file(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.path().join(SOCKET_FILE))
    }

    /// Takes all that has been sent so far. A process that lives on can send no more.
    pub fn finish(self) -> Tally {
        let readers = self.state.readers.lock().take().unwrap_or_default();
        readers.iter().filter_map(|reader| reader.connection.upgrade()).for_each(|connection| connection.refuse_more());
        for reader in readers {
            reader.thread.join().expect("a reader does not panic");
        }
        let mut tally = std::mem::take(&mut *self.state.tally.lock());
        tally.close();
        tally
    }
}

impl ServerState {
    /// Adds to the tally all that any process has sent so far.
    pub fn catch_up(&self) {
        let connections: Vec<_> =
            self.readers.lock().iter().flatten().map(|reader| reader.connection.clone()).collect();
        for connection in connections.iter().filter_map(Weak::upgrade) {
            connection.catch_up(&self.tally);
        }
    }

    /// Every user can connect, since tests may run as another. But strangers have no say in the run.
    fn belongs_to_the_run(&self, peer: &Peer) -> bool {
        peer.is_trusted || ancestors(Some(peer.process)).any(|ancestor| ancestor.id == self.root)
    }

    /// The nearest process that runs tests, among this one and its ancestors. An orphan falls to the root.
    fn runner_of(&self, process: u32) -> Option<u32> {
        let runners: Vec<_> = self.tally.lock().unclaimed.keys().copied().collect();
        if runners.is_empty() {
            return None;
        }
        let lineage = ancestors(Some(process)).map(|ancestor| ancestor.id);
        [process].into_iter().chain(lineage).chain([self.root]).find(|id| runners.contains(id))
    }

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
                    Ok(stream) => state.admit(stream),
                    // The process waits until a descriptor is free.
                    Err(_) => thread::sleep(PAUSE),
                }
            }
        })?;
        let _ = has_started.recv();
        Ok(())
    }

    /// A process sends nothing before its greeting, so `finish` and `catch_up` know of every one that has.
    fn admit(self: &Arc<Self>, stream: Stream) {
        let Some(peer) = listener::peer(&stream).filter(|peer| self.belongs_to_the_run(peer)) else { return };
        let connection = Arc::new(Connection::new(stream, self.runner_of(peer.process)));
        let mut readers = self.readers.lock();
        let Some(readers) = readers.as_mut() else { return };
        readers.retain(|reader| !reader.thread.is_finished());
        let state = self.clone();
        let weak = Arc::downgrade(&connection);
        match thread::Builder::new().name("reader".into()).spawn(move || state.read(&connection)) {
            Ok(thread) => readers.push(ReaderThread { connection: weak, thread }),
            Err(error) => self.tally.lock().note_loss(&format!("cannot start a thread: {error}")),
        }
    }

    fn read(&self, connection: &Connection) {
        self.tally.lock().processes += 1;
        if connection.greet(&self.greeting).is_ok() {
            connection.read_to_end(&self.tally);
        }
    }
}
