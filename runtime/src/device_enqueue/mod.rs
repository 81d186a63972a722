//! Device-side enqueue. A launch from the host and all that descends from it form a tree, which is one command.
//!
//! The tree runs in waves: first the host's launch, then every child that has become ready, and so on. So a child never
//! starts before its parent's work-items have ended, and the cores share a wave of small children.

#[allow(unsafe_code)]
mod calls;
#[allow(unsafe_code)]
mod graph;

use std::sync::{Arc, OnceLock};

use clift_system::clock;
use clift_system::sync::Lock;
use graph::{Graph, Id};
use opencl_sys::*;

use crate::command::{Activity, Effect, Execution, Thread, Work};
use crate::executable::{Entry, Executable};
use crate::host_functions::EnqueuerHandle;
use crate::launch::KernelLaunch;
use crate::threads::Start;
use crate::tools::check::Stopped;
use crate::tools::observers;
use crate::{Context, Device, Result, ensure};

/// The host's launch of a kernel that may enqueue others.
pub(crate) struct RootLaunch {
    launch: KernelLaunch,
    /// The kernels of the program's blocks, by their number less one.
    blocks: Vec<Arc<Entry>>,
    detailed_errors: bool,
    /// The word for the default on-device queue that there was when the launch was enqueued or recorded.
    default_queue: Option<u64>,
}

/// One run of a [`RootLaunch`] and its descendants.
struct Tree<'a> {
    root: &'a RootLaunch,
    context: &'a Arc<Context>,
    device: &'a Arc<Device>,
    default_queue: Option<u64>,
    graph: Lock<Graph<KernelLaunch>>,
}

/// One running launch of a tree. Its kernel's calls get this through their environment.
struct Enqueuer<'a> {
    tree: &'a Tree<'a>,
    /// Absent for the root.
    node: Option<Id>,
}

impl RootLaunch {
    pub fn new(launch: KernelLaunch, executable: &Executable, default_queue: Option<u64>) -> Result<Self> {
        Ok(Self { launch, blocks: executable.blocks()?, detailed_errors: executable.detailed_errors(), default_queue })
    }
}

impl Work for RootLaunch {
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect)) {
        self.launch.effects(context, visit);
    }

    fn thread(&self) -> Thread {
        self.launch.thread()
    }

    fn activity(&self) -> Activity<'_> {
        self.launch.activity()
    }

    fn arguments(&self) -> Vec<(&str, String)> {
        self.launch.arguments()
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        let Execution { context, device, .. } = *execution;
        let default_queue = self.default_queue.or_else(|| context.default_queues.word(device));
        let graph = Lock::new(Graph::new(context.limits()));
        let tree = Tree { root: self, context, device, default_queue, graph };
        self.launch.capturing(execution, || {
            Enqueuer { tree: &tree, node: None }.run(&self.launch, execution)?;
            execution.note_own_end();
            tree.run_descendants()
        })
    }
}

impl Enqueuer<'_> {
    fn run(&self, launch: &KernelLaunch, execution: &Execution) -> Result<()> {
        launch.run_with_enqueuer(EnqueuerHandle::of(self), execution)
    }
}

/// A launch that a kernel has enqueued.
struct Child<'a> {
    launch: &'a KernelLaunch,
    enqueuer: Enqueuer<'a>,
}

impl Work for Child<'_> {
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect)) {
        self.launch.effects(context, visit);
    }

    fn thread(&self) -> Thread {
        self.launch.thread()
    }

    fn activity(&self) -> Activity<'_> {
        self.launch.activity()
    }

    fn arguments(&self) -> Vec<(&str, String)> {
        self.launch.arguments()
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        self.enqueuer.run(self.launch, execution)
    }
}

impl Tree<'_> {
    fn run_descendants(&self) -> Result<()> {
        // Each launch is watched too, but endless generations of short ones must also end.
        let watch = self.context.watch_launch();
        let verdict = || watch.as_ref()?.verdict();
        loop {
            let wave = self.graph.lock().take_ready();
            if wave.is_empty() {
                break;
            }
            let failure = OnceLock::new();
            self.device.workers().parallel_for(wave.len() as u64, Start::Alone, &|chunks| {
                let may_go_on = |_: &u64| failure.get().is_none() && verdict().is_none();
                for (id, launch) in chunks.flatten().take_while(may_go_on).map(|index| &wave[index as usize]) {
                    if let Err(error) = self.run_child(*id, launch.as_ref()) {
                        failure.get_or_init(|| error);
                    }
                }
            });
            failure.into_inner().map_or(Ok(()), Err)?;
            if let Some(error) = verdict().cloned() {
                return Err(self.root.launch.announce(Stopped { error, location: None }));
            }
        }
        let graph = self.graph.lock();
        let name = &self.root.launch.entry.signature.name;
        let stuck = graph.pending();
        ensure!(
            stuck == 0,
            CL_OUT_OF_RESOURCES,
            "{stuck} commands under kernel `{name}` wait for events that never end"
        );
        let status = graph.status();
        ensure!(status == CL_COMPLETE, status, "a command under kernel `{name}` waited for an event that failed");
        Ok(())
    }

    /// A marker has no launch.
    fn run_child(&self, id: Id, launch: Option<&KernelLaunch>) -> Result<()> {
        let execution = Execution::new(self.context, self.device);
        let began = clock::now();
        if let Some(launch) = launch {
            observers::run(&Child { launch, enqueuer: Enqueuer { tree: self, node: Some(id) } }, &execution)?;
        }
        self.graph.lock().finish(id, execution.time_of_restart().unwrap_or(began));
        Ok(())
    }
}
