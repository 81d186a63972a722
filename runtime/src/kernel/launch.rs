//! The command that runs a kernel over a range.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use clift_builtins::Environment;
use clift_codegen::{Launch, NdRange};
use clift_system::clock;
use clift_system::faults::{Cause, Fault};
use opencl_sys::{CL_CONTEXT_TERMINATED_KHR, CL_OUT_OF_RESOURCES, cl_command_type};
use serde_json::json;

use super::arguments::{Arguments, local_memory_size};
use super::family::Ancestor;
use super::scratch::{self, Preparation};
use super::tier::{self, Tasks};
use super::{Kernel, Range};
use crate::check::{self, Session, Stopped};
use crate::command::{Command, Execution, Work};
use crate::device::limits::LOCAL_MEMORY;
use crate::program::Entry;
use crate::schedule::Start;
use crate::schedule::fitness;
use crate::schedule::watchdog::Watch;
use crate::{Error, Queue, Result, ensure, error, profiler, settings, trace};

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

/// Runs a kernel that has no arguments now, outside the queue's order.
pub(crate) fn run_one_item(entry: &Arc<Entry>, queue: &Queue) -> Result<()> {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
    let work = KernelWork { entry: entry.clone(), range, arguments: Arguments::default() };
    fitness::run_kernel(|| work.run(&Execution::on(queue)))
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
                let emit =
                    || fitness::run_code_generator(|| Ok(code.prepare(&self.range, values, environment.address())?));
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
        environment.flush_output();
        let stopped = outcome.err().map(|Stopped { error, location }| {
            let at = location.as_ref().map(|(file, line)| format!("at {file}:{line}, ")).unwrap_or_default();
            Stopped { error: error!(error.code, "kernel `{name}` was stopped: {at}{error}"), location }
        });
        check::launch_ended(name, checks.as_ref(), stopped.as_ref());
        let Some(Stopped { error, .. }) = stopped else { return Ok(()) };
        // The host may never ask what became of the command. It did ask for a termination, and the log has a line of its own.
        if error.code != CL_CONTEXT_TERMINATED_KHR && settings::get().log != Some(true) {
            settings::print(&error);
        }
        Err(error)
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
        let preparation = Preparation { zeroes_memory: queue.context().options().zero_memory, shadow_size };
        let first_stop = OnceLock::new();
        let verdict = || watch.as_ref()?.verdict();
        let run = |launch: &Launch, tasks: Tasks| {
            // SAFETY: `self` keeps the arguments' memory alive, and the host vouches for raw addresses.
            let mut run = || unsafe { scratch::run(launch, tasks, preparation) };
            let outcome = match &watch {
                Some(watch) => watch.exposed(run),
                None => run(),
            };
            let stopped = match outcome {
                Ok(None) => return Ok(()),
                Ok(Some(fault)) => self.explain(fault, launch, verdict()),
                Err(error) => Stopped { error, location: None },
            };
            Err(first_stop.get_or_init(|| stopped).error.clone())
        };
        let body = |tasks: Tasks| {
            let mut tasks = tasks.take_while(|_| first_stop.get().is_none() && verdict().is_none());
            // `first_stop` has any error.
            let _ = tier::run_warming(&self.entry, queue.device(), launch, &mut tasks, run);
        };

        let (crew, tasks) = (queue.device().engine().crew(), launch.tasks());
        if tasks == 1 {
            body(&mut std::iter::once(0..1));
        } else if self.entry.facts.may_wait {
            crew.share(tasks, Start::InOrder, &body);
        } else {
            let (items, began) = (self.range.global.iter().product::<u64>() as f32, clock::now());
            crew.share(tasks, self.entry.pace.start_for(items), &body);
            self.entry.pace.record(items, clock::now() - began);
        }
        let between_tasks = || verdict().map(|error| Stopped { error: error.clone(), location: None });
        first_stop.into_inner().or_else(between_tasks).map_or(Ok(()), Err)
    }

    /// `verdict` is the watchdog's reason for an interruption.
    fn explain(&self, fault: Fault, launch: &Launch, verdict: Option<&Error>) -> Stopped {
        let because = |what: &str| error!(CL_OUT_OF_RESOURCES, "{what}");
        let error = match fault.cause {
            Cause::Interruption => verdict.cloned().unwrap_or_else(|| because("it was interrupted")),
            Cause::StackOverflow => because("it overflowed its stack"),
            Cause::BadInstruction => because("it reached an illegal instruction"),
            Cause::BadAccess(None) => because("it used an invalid address"),
            Cause::BadAccess(Some(address)) => {
                let near = self.nearest_argument(address).unwrap_or_default();
                because(&format!("it used the invalid address {address:#x}{near}"))
            }
        };
        // An interruption may land on a loop's jump, which has no line. The instructions before it are in the same loop.
        let earliest = if fault.cause == Cause::Interruption { launch.addresses().start } else { fault.instruction };
        let mut located = (earliest..=fault.instruction).rev().filter_map(|address| launch.locate(address));
        let location = located.find(|&(_, line)| line != 0);
        Stopped { error, location: location.map(|(file, line)| (file.to_owned(), line)) }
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
