//! Device-side enqueue. A launch from the host and all that descends from it are a family, which is one command.
//!
//! The family runs in waves: first the host's launch, then every child that has become ready, and so on. So a child
//! never starts before its parent's work-items have ended, and the cores share a wave of small children.

mod calls;
mod graph;

use std::sync::{Arc, OnceLock};

pub(crate) use calls::host_function;
use clift_system::clock;
use clift_system::sync::Lock;
use graph::{Graph, Id};
use opencl_sys::*;

use super::Kernel;
use super::launch::KernelWork;
use crate::command::{Execution, Work};
use crate::program::Entry;
use crate::schedule::Start;
use crate::schedule::watchdog::Watch;
use crate::{Queue, Result, ensure};

/// The host's launch of a kernel that may enqueue others.
pub(super) struct Ancestor {
    work: KernelWork,
    /// The kernels of the program's blocks, by their number less one.
    blocks: Vec<Arc<Entry>>,
    detailed_errors: bool,
    /// As it was when the launch was enqueued or recorded.
    default_queue: Option<Arc<Queue>>,
}

/// One run of an [`Ancestor`].
struct Family<'a> {
    ancestor: &'a Ancestor,
    queue: &'a Queue,
    default_queue: Option<Arc<Queue>>,
    graph: Lock<Graph<KernelWork>>,
}

/// What a running kernel's calls get, through its environment.
struct Member<'a> {
    family: &'a Family<'a>,
    /// Absent for the ancestor.
    command: Option<Id>,
}

impl Ancestor {
    pub fn new(kernel: &Kernel, queue: &Queue, work: KernelWork) -> Result<Self> {
        let executable = kernel.program().build_for(queue.device())?.executable;
        let executable = executable.map_or_else(|| kernel.program().executable(), Ok)?;
        let default_queue = queue.context().queues.default_on(queue.device());
        Ok(Self { work, blocks: executable.blocks()?, detailed_errors: executable.detailed_errors(), default_queue })
    }
}

impl Work for Ancestor {
    fn run(&self, execution: &Execution) -> Result<()> {
        let queue = execution.queue;
        let default_queue = self.default_queue.clone().or_else(|| queue.context().queues.default_on(queue.device()));
        let family = Family { ancestor: self, queue, default_queue, graph: Lock::default() };
        family.run_member(None, &self.work, execution)?;
        execution.note_own_end();
        // Checking mode does not follow what children write.
        self.work.arguments.memories.iter().for_each(|(_, memory)| memory.note_written(0, memory.size()));
        family.run_children()
    }
}

impl Family<'_> {
    fn run_member(&self, command: Option<Id>, work: &KernelWork, execution: &Execution) -> Result<()> {
        let member = Member { family: self, command };
        work.run_as(&raw const member as usize, execution)
    }

    fn run_children(&self) -> Result<()> {
        // Each launch is watched too, but endless generations of short ones must also end.
        let watch = Watch::start_if_needed(self.queue.context());
        loop {
            let (wave, failure) = (self.graph.lock().take_ready(), OnceLock::new());
            if wave.is_empty() {
                break;
            }
            self.queue.device().engine().crew().share(wave.len() as u64, Start::Alone, &|draws| {
                let verdict = || failure.get().or_else(|| watch.as_ref()?.verdict());
                for (id, work) in draws.flatten().map(|index| &wave[index as usize]) {
                    if let Some(error) = verdict().cloned().or_else(|| self.run_child(*id, work.as_ref()).err()) {
                        failure.get_or_init(|| error);
                        return;
                    }
                }
            });
            failure.into_inner().map_or(Ok(()), Err)?;
        }
        let (graph, name) = (self.graph.lock(), &self.ancestor.work.entry.signature.name);
        let (stuck, status) = (graph.pending(), graph.status());
        ensure!(
            stuck == 0,
            CL_OUT_OF_RESOURCES,
            "{stuck} commands under kernel `{name}` wait for events that never end"
        );
        ensure!(status == CL_COMPLETE, status, "a command under kernel `{name}` waited for an event that failed");
        Ok(())
    }

    fn run_child(&self, id: Id, work: Option<&KernelWork>) -> Result<()> {
        let (execution, began) = (Execution::on(self.queue), clock::now());
        work.map_or(Ok(()), |work| self.run_member(Some(id), work, &execution))?;
        self.graph.lock().finish(id, execution.restarted.get().unwrap_or(began));
        Ok(())
    }
}
