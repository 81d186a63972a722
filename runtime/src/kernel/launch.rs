//! The command that runs a kernel over a range.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use clift_builtins::Environment;
use clift_codegen::{Launch, NdRange};
use opencl_sys::{CL_OUT_OF_RESOURCES, cl_command_type};
use serde_json::json;

use super::arguments::{Arguments, local_memory_size};
use super::family::Ancestor;
use super::tier::{self, Tasks};
use super::{Kernel, Range};
use crate::check::{self, Session, Stopped};
use crate::command::{Command, Execution, Work};
use crate::device::limits::LOCAL_MEMORY;
use crate::guest::{self, Stop, Workspace};
use crate::program::Entry;
use crate::schedule::Start;
use crate::schedule::watchdog::Watch;
use crate::{Error, Queue, Result, clock, ensure, error, profiler, trace};

impl Kernel {
    /// Takes the arguments as they are now.
    pub fn launch(&self, kind: cl_command_type, queue: &Queue, range: Range) -> Result<Command> {
        queue.context().check_owns("kernel", self)?;
        let entry = self.entry_on(queue.device())?;
        let arguments = self.arguments()?;
        let range = range.resolve(entry, queue.device())?;
        let (name, local) = (&entry.signature.name, local_memory_size(entry, arguments.values.iter()));
        ensure!(
            local <= LOCAL_MEMORY,
            CL_OUT_OF_RESOURCES,
            "`{name}` needs {local} of {LOCAL_MEMORY} bytes of local memory"
        );
        if range.global.contains(&0) {
            return Ok(Command::empty(kind));
        }
        let work = KernelWork { entry: entry.clone(), range, arguments };
        Ok(if entry.may_enqueue {
            Command::new(kind, Ancestor::new(self, queue, work)?)
        } else {
            Command::new(kind, work)
        })
    }
}

/// Runs a kernel that has no arguments on this thread, outside the queue's order.
pub(crate) fn run_one_item(entry: &Arc<Entry>, queue: &Queue) -> Result<()> {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
    let work = KernelWork { entry: entry.clone(), range, arguments: Arguments::default() };
    work.run(&Execution::on(queue))
}

/// The nanoseconds that a kernel's work-items have lately taken, as an `f32`. Zero is unknown.
#[derive(Default)]
pub(crate) struct Pace(AtomicU32);

impl Pace {
    fn per_item(&self) -> f32 {
        f32::from_bits(self.0.load(Ordering::Relaxed))
    }

    fn start_for(&self, items: f32) -> Start {
        if self.per_item() == 0.0 { Start::Together } else { Start::for_work_of(self.per_item() * items) }
    }

    /// A slow launch is remembered for a while, since leaving cores idle costs more than waking them in vain.
    fn record(&self, items: f32, nanoseconds: u64) {
        let per_item = (nanoseconds as f32 / items).max(self.per_item() / 2.0);
        self.0.store(per_item.to_bits(), Ordering::Relaxed);
    }
}

pub(super) struct KernelWork {
    pub entry: Arc<Entry>,
    pub range: NdRange,
    pub arguments: Arguments,
}

impl Work for KernelWork {
    fn run(&self, execution: &Execution) -> Result<()> {
        self.run_as(0, execution)
    }
}

impl KernelWork {
    /// `member` is for the launch's environment.
    pub fn run_as(&self, member: usize, execution: &Execution) -> Result<()> {
        let mut environment = Environment::default();
        environment.member = member;
        let (code, values, name) = (&self.entry.code, &self.arguments.values, &self.entry.signature.name);
        let launch = match code.prepare_compiled(&self.range, values, environment.address()) {
            Some(launch) => launch,
            None => {
                let emit = || guest::on_own_stack(|| Ok(code.prepare(&self.range, values, environment.address())?));
                let launch = trace::span("emit", || (format!("emit {name}"), json!({ "emitter": "Cranelift" })), emit)?;
                profiler::announce(launch.addresses(), name);
                execution.restart_clock();
                launch
            }
        };
        let launch = tier::force(&self.entry, launch)?;
        let checks = self.start_checks(&launch, execution.queue)?;
        environment.checks.store(checks.as_ref().map_or(0, Session::address), Ordering::Relaxed);
        let run = || self.run_tasks(&launch, execution.queue, checks.as_ref().map_or(0, Session::thread_shadow_size));
        let NdRange { global, local, .. } = &self.range;
        let outcome = trace::span("kernel", || (name.clone(), json!({ "global": global, "local": local })), run);
        print(&environment.take_output());
        let stopped = outcome.err().map(|Stopped { error, location }| {
            let at = location.as_ref().map(|(file, line)| format!("at {file}:{line}, ")).unwrap_or_default();
            Stopped { error: error!(error.code, "kernel `{name}` was stopped: {at}{error}"), location }
        });
        check::launch_ended(name, checks.as_ref(), stopped.as_ref());
        stopped.map_or(Ok(()), |stopped| Err(stopped.error))
    }

    fn start_checks<'a>(&'a self, launch: &Launch, queue: &'a Queue) -> Result<Option<Session<'a>>> {
        let Self { entry, range, arguments: Arguments { values, memories } } = self;
        let Some(kernel) = &entry.checks else { return Ok(None) };
        let (local_size, scratch_size) = (local_memory_size(entry, values.iter()) as usize, launch.scratch_size());
        let (signature, context) = (&entry.signature, queue.context());
        Session::new(check::Launch { kernel, signature, context, range, values, memories, local_size, scratch_size })
            .map(Some)
    }

    fn run_tasks(&self, launch: &Launch, queue: &Queue, shadow_size: usize) -> Result<(), Stopped> {
        let watch = Watch::start_if_needed(queue.context());
        let zero_memory = queue.context().options().zero_memory;
        let failure = OnceLock::new();
        let location = OnceLock::new();
        let verdict = || failure.get().or_else(|| watch.as_ref()?.verdict());
        let run = |launch: &Launch, tasks: Tasks| {
            // SAFETY: `self` keeps the arguments' memory alive, and the host vouches for raw addresses.
            let mut run =
                || Workspace::borrow(|workspace| unsafe { workspace.run(launch, tasks, zero_memory, shadow_size) });
            let outcome = match &watch {
                Some(watch) => watch.exposed(run),
                None => run(),
            };
            let Some(stop) = outcome? else { return Ok(()) };
            if let Stop::BadAccess { instruction, .. } | Stop::BadInstruction { instruction } = stop
                && let Some((file, line @ 1..)) = launch.locate(instruction)
            {
                location.get_or_init(|| (file.to_owned(), line));
            }
            self.explain(stop).map_or(Ok(()), Err)
        };
        let body = |tasks: Tasks| {
            let mut tasks = tasks.take_while(|_| verdict().is_none());
            if let Err(error) = tier::run_warming(&self.entry, queue.device(), launch, &mut tasks, run) {
                failure.get_or_init(|| error);
            }
        };

        let (crew, tasks) = (queue.device().engine().crew(), launch.tasks());
        if tasks == 1 {
            body(&mut std::iter::once(0..1));
        } else {
            let (items, began) = (self.range.global.iter().product::<u64>() as f32, clock::now());
            crew.share(tasks, self.entry.pace.start_for(items), &body);
            self.entry.pace.record(items, clock::now() - began);
        }
        verdict().cloned().map_or(Ok(()), |error| Err(Stopped { error, location: location.into_inner() }))
    }

    /// An interruption needs no explanation, since the watchdog has given one.
    fn explain(&self, stop: Stop) -> Option<Error> {
        let what = match stop {
            Stop::Interrupted => return None,
            Stop::StackOverflow => "it overflowed its stack".into(),
            Stop::BadInstruction { .. } => "it reached an illegal instruction".into(),
            Stop::BadAccess { address: None, .. } => "it used an invalid address".into(),
            Stop::BadAccess { address: Some(address), .. } => {
                let near = self.nearest_argument(address).unwrap_or_default();
                format!("it used the invalid address {address:#x}{near}")
            }
        };
        Some(error!(CL_OUT_OF_RESOURCES, "{what}"))
    }

    /// Says where an address lies if it is just outside a memory argument.
    fn nearest_argument(&self, address: usize) -> Option<String> {
        const NEAR: usize = 64 << 10;
        let distance = |memory: &crate::Memory| {
            memory.address().saturating_sub(address).max(address.saturating_sub(memory.address() + memory.size()))
        };
        let (index, memory) = self.arguments.memories.iter().min_by_key(|(_, memory)| distance(memory))?;
        let (offset, size) = (address.wrapping_sub(memory.address()) as isize, memory.size());
        let name = &self.entry.signature.arguments[*index].name;
        (distance(memory) < NEAR).then(|| format!(", at offset {offset} of `{name}`, which has {size} bytes"))
    }
}

/// Writes through C's `stdout`, so that a kernel's lines keep their place among the host's.
fn print(output: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    if !output.is_empty() {
        // SAFETY: the bytes are valid, and C's streams lock themselves.
        unsafe {
            libc::fwrite(output.as_ptr().cast(), 1, output.len(), stdout);
            libc::fflush(stdout);
        }
    }
}
