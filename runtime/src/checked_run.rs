//! This process's link to the `clift run --check` that it runs under, if there is one.
//!
//! Test runners filter the environment and change the user, so the link depends on neither. The command listens on a
//! Unix socket, and the driver finds the socket's name on the nearest ancestor that is such a command, or that is a pytest
//! which has started one. A sandbox may hide the ancestors or their sockets, and pytest is not its own ancestor, so the
//! command also names a socket file in [`VARIABLE`], which is tried first.
//!
//! Each record is sent before its launch is seen to end. So none is lost when the process is killed, and none needs room
//! on a disk.

use std::io::{self, BufRead, BufReader};
use std::sync::OnceLock;

use clift_frontend::checks::CheckLevel;
use clift_report::suppression::Filter;
use clift_report::{Greeting, Record, SourceFolders, StandIn};
use clift_system::ancestors::{self, Ancestor};
use clift_system::fork::PerProcess;
use clift_system::socket::{Address, Socket};
use clift_system::sync::Lock;

pub const VARIABLE: &str = "CLIFT_CHECK_SOCKET";
/// The name that the command gives its process.
pub const PROCESS_NAME: &str = "clift";
/// How the names of the processes that pytest runs in start, such as `python3` and `pytest`.
const PYTHON_PREFIX: &str = "py";
/// The command names one of its threads after its abstract socket. That name starts so, and the rest is random.
pub const SOCKET_PREFIX: &str = "clift:";

struct Run {
    address: Address,
    level: CheckLevel,
    stand_in: Option<StandIn>,
    filter: Filter,
    sources: SourceFolders,
}

/// A forked child makes a connection of its own, so that its lines do not mix with its parent's.
fn connection() -> &'static Lock<Option<Socket>> {
    static CONNECTION: PerProcess<Lock<Option<Socket>>> = PerProcess::new();
    CONNECTION.get(Lock::default)
}

fn connect(address: &Address) -> io::Result<(Socket, Greeting)> {
    let mut socket = Socket::connect(address)?;
    let mut line = String::new();
    BufReader::new(&mut socket).read_line(&mut line)?;
    Ok((socket, serde_json::from_str(&line)?))
}

fn join(address: Address) -> Option<Run> {
    let (socket, greeting) = connect(&address).ok()?;
    *connection().lock() = Some(socket);
    let level = match greeting.level {
        clift_report::Level::Bounds => CheckLevel::Bounds,
        clift_report::Level::All => CheckLevel::All,
        clift_report::Level::Strict => CheckLevel::Strict,
    };
    Some(Run { address, level, stand_in: greeting.stand_in, filter: greeting.filter, sources: greeting.sources })
}

/// The ancestors that are the command, or a pytest that has started one, as they were when this process first looked.
///
/// A process outside any run pays for reading one small file for each of its ancestors, and for each thread of those that
/// are Python, once.
pub(crate) fn commands() -> &'static [Ancestor] {
    static COMMANDS: OnceLock<Vec<Ancestor>> = OnceLock::new();
    let is_of_plugin = |thread: &String| thread == PROCESS_NAME || thread.starts_with(SOCKET_PREFIX);
    let is_command = |ancestor: &Ancestor| {
        ancestor.name == PROCESS_NAME
            || ancestor.name.starts_with(PYTHON_PREFIX) && ancestor.thread_names().iter().any(is_of_plugin)
    };
    COMMANDS.get_or_init(|| ancestors::ancestors(None).filter(is_command).collect())
}

fn find() -> Option<Run> {
    let thread_names = commands().iter().flat_map(Ancestor::thread_names);
    let of_ancestors = thread_names.filter(|name| name.starts_with(SOCKET_PREFIX)).map(Address::Abstract);
    let of_variable = std::env::var_os(VARIABLE).map(|path| Address::File(path.into()));
    of_variable.into_iter().chain(of_ancestors).find_map(join)
}

fn run() -> Option<&'static Run> {
    static RUN: OnceLock<Option<Run>> = OnceLock::new();
    RUN.get_or_init(find).as_ref()
}

/// How much the run checks, if there is a run.
pub(crate) fn level() -> Option<CheckLevel> {
    run().map(|run| run.level)
}

/// The profile of the run, if there is a run and it has one.
pub(crate) fn stand_in() -> Option<&'static StandIn> {
    run()?.stand_in.as_ref()
}

/// What the run suppresses, if there is a run.
pub(crate) fn filter() -> Option<&'static Filter> {
    run().map(|run| &run.filter)
}

/// Where the run wants kernels' files looked for and saved, if there is a run.
pub(crate) fn source_folders() -> Option<&'static SourceFolders> {
    run().map(|run| &run.sources)
}

/// Sends the record that `make` gives, and says whether the run took it. There may be no run, or it may have ended.
pub fn send(make: impl FnOnce() -> Record) -> bool {
    let Some(run) = run() else { return false };
    let Ok(mut line) = serde_json::to_vec(&make()) else { return false };
    line.push(b'\n');
    let mut connection = connection().lock();
    if !connection.as_ref().is_some_and(Socket::is_ours) {
        *connection = connect(&run.address).ok().map(|(socket, _)| socket);
    }
    connection.as_ref().is_some_and(|socket| socket.send(&line).is_ok())
}
