//! Runs a program so that the host's `wait` does not see it, and the host gets no `SIGCHLD` from it.
//!
//! Linux hides a child from `wait` if it was cloned with no exit signal, but `execve` undoes that. So does becoming an
//! orphan, and an orphan returns to a host that is PID 1 or a subreaper. The program therefore needs a parent that stays
//! and never calls `execve`:
//!
//! ```text
//! a thread of the host ── clone ──► the keeper ── posix_spawn ──► the program
//! ```
//!
//! Each waits for the next and reaps it. The keeper shares the host's memory, so no page table is copied. It borrows
//! stack and thread-local storage from the thread, which does nothing else meanwhile.
//!
//! Emulators such as QEMU cannot make a keeper. There the thread starts the program, and asks it to become an orphan. It
//! stays an ordinary child of a host to which orphans return.

use std::ffi::{CStr, CString, c_int, c_void};
use std::io;
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread::{self, JoinHandle};

use super::socket::Stream;
use super::{children, server, signal_mask};

const KEEPER_STACK_BYTES: usize = 128 << 10;
const CLOSED: c_int = -1;

unsafe extern "C" {
    /// `clone`, by a name that ThreadSanitizer does not intercept. It takes every `clone` for a fork.
    fn __clone(
        body: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        data: *mut c_void,
        ...
    ) -> c_int;
}

pub struct Keeper {
    thread: JoinHandle<io::Result<()>>,
}

impl Keeper {
    /// Starts a program with `stream` as its three standard streams. If it cannot start, the stream is closed, and
    /// [`Self::wait`] gives the reason.
    pub fn start(program: &Path, stream: Stream) -> io::Result<Self> {
        let program = CString::new(program.as_os_str().as_bytes())?;
        let builder = thread::Builder::new().name("clift-keeper".into()).stack_size(4 * KEEPER_STACK_BYTES);
        // The thread and the keeper inherit this mask, so neither runs the host's signal handlers.
        let thread = signal_mask::with_all_blocked_but(&[], || builder.spawn(move || run_keeper(program, stream)))?;
        Ok(Self { thread })
    }

    /// Waits until the program has ended or become an orphan. An error says why it did not start.
    pub fn wait(self) -> io::Result<()> {
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("its keeper panicked")))
    }
}

fn run_keeper(program: CString, stream: Stream) -> io::Result<()> {
    let plan = SpawnPlan::new(program, stream)?;
    let mut stack = MaybeUninit::<[u128; KEEPER_STACK_BYTES / size_of::<u128>()]>::uninit();
    // The flags name no exit signal. Valgrind accepts shared memory only together with shared files and folders, and a
    // debugger would take a traced keeper for a thread.
    let flags = libc::CLONE_VM | libc::CLONE_FS | libc::CLONE_FILES | libc::CLONE_UNTRACED;
    // SAFETY: the stack and the plan outlive the keeper, since this thread waits for it.
    let keeper = unsafe { __clone(keep, stack.as_mut_ptr().add(1).cast(), flags, (&raw const plan).cast_mut().cast()) };
    if keeper > 0 {
        reap(keeper);
    } else if let Some(child) = plan.spawn((!children::adopts_orphans()).then_some(server::DETACH)) {
        reap(child);
    }
    as_result(plan.error.load(Ordering::Acquire))
}

/// All that the keeper does. It may be killed at any point, so it must take no lock and allocate nothing.
extern "C" fn keep(plan: *mut c_void) -> c_int {
    // SAFETY: `run_keeper` passes a plan that outlives the keeper.
    let plan = unsafe { &*plan.cast::<SpawnPlan>() };
    children::end_with_parent();
    // SAFETY: `getppid` has no requirements.
    let host_is_alive = unsafe { libc::getppid() } == plan.host;
    if host_is_alive && let Some(child) = plan.spawn(None) {
        // The keeper leaves the host's table of files, so that the host's exit closes them at once. Where this call is
        // missing they close a moment later, as the keeper is killed.
        // SAFETY: the flag makes it close only the keeper's own copies.
        unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) };
        reap(child);
    }
    0
}

/// Returns once a child has ended, even if the host ignores `SIGCHLD` or has reaped the child itself.
fn reap(child: libc::pid_t) {
    loop {
        // The C library's `waitpid` would change the state for cancellation, which the thread and the keeper share.
        // SAFETY: both pointers may be null.
        let reaped =
            unsafe { libc::syscall(libc::SYS_wait4, child, null_mut::<c_int>(), libc::__WALL, null_mut::<c_void>()) };
        if reaped > 0 || io::Error::last_os_error().raw_os_error() == Some(libc::ECHILD) {
            return;
        }
    }
}

fn as_result(error: c_int) -> io::Result<()> {
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
}

/// What the keeper needs to start the program, made ready by the thread.
struct SpawnPlan {
    program: CString,
    actions: libc::posix_spawn_file_actions_t,
    attributes: libc::posix_spawnattr_t,
    host: libc::pid_t,
    /// The program's standard streams, until the keeper or the thread closes the host's copy.
    stream: AtomicI32,
    /// What `posix_spawn` returned.
    error: AtomicI32,
}

impl SpawnPlan {
    fn new(program: CString, stream: Stream) -> io::Result<Self> {
        let stream = stream.into_raw_fd();
        // SAFETY: both structures are initialized before any other use, and hold no pointer to themselves.
        unsafe {
            let mut plan = Self {
                program,
                actions: zeroed(),
                attributes: zeroed(),
                host: libc::getpid(),
                stream: AtomicI32::new(stream),
                error: AtomicI32::new(0),
            };
            as_result(libc::posix_spawn_file_actions_init(&mut plan.actions))?;
            as_result(libc::posix_spawnattr_init(&mut plan.attributes))?;
            for standard in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
                as_result(libc::posix_spawn_file_actions_adddup2(&mut plan.actions, stream, standard))?;
            }
            // The host's process group gets the terminal's interrupts.
            as_result(libc::posix_spawnattr_setflags(&mut plan.attributes, libc::POSIX_SPAWN_SETPGROUP as _))?;
            Ok(plan)
        }
    }

    fn spawn(&self, option: Option<&CStr>) -> Option<libc::pid_t> {
        let option = option.map_or(null_mut(), |option| option.as_ptr().cast_mut());
        let arguments = [self.program.as_ptr().cast_mut(), option, null_mut()];
        // The host's environment may preload libraries.
        let environment = [null_mut()];
        let mut child = 0;
        // SAFETY: the structures are initialized, and both lists end with a null pointer.
        let error = unsafe {
            let actions = &self.actions;
            let attributes = &self.attributes;
            libc::posix_spawn(&mut child, arguments[0], actions, attributes, arguments.as_ptr(), environment.as_ptr())
        };
        self.error.store(error, Ordering::Release);
        self.close_stream();
        (error == 0).then_some(child)
    }

    fn close_stream(&self) {
        let stream = self.stream.swap(CLOSED, Ordering::AcqRel);
        if stream != CLOSED {
            // SAFETY: the plan owns the descriptor, and only one caller gets its number.
            unsafe { libc::syscall(libc::SYS_close, stream) };
        }
    }
}

impl Drop for SpawnPlan {
    fn drop(&mut self) {
        self.close_stream();
        // SAFETY: `new` initialized both, and the keeper has ended.
        unsafe {
            libc::posix_spawn_file_actions_destroy(&mut self.actions);
            libc::posix_spawnattr_destroy(&mut self.attributes);
        }
    }
}
