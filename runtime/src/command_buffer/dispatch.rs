//! Recorded launches: updates of their arguments and ranges, and copies for other queues.

use std::sync::{Arc, Weak};

use clift_system::sync::Lock;
use opencl_sys::*;

use super::{Action, CommandBuffer, Recording, Step};
use crate::command::Command;
use crate::launch::Range;
use crate::{Context, Identity, Kernel, Object, Queue, Result, ensure, error};

pub const ALL_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

#[derive(Clone)]
pub struct DispatchOptions {
    /// The property list as the host gave it.
    pub properties: Vec<u64>,
    pub updatable: cl_mutable_dispatch_fields_khr,
    /// The host promises that no update adds work-groups.
    pub fixed_groups: bool,
}

pub struct Dispatch {
    identity: Identity,
    pub buffer: Weak<CommandBuffer>,
    /// The host's kernel object. Its arguments were copied at the time of recording.
    pub kernel: Arc<Kernel>,
    pub options: DispatchOptions,
    /// An index into the buffer's queues.
    pub queue: usize,
    current: Lock<Draft>,
}

/// A launch's arguments, in a kernel object of its own, and its range.
pub struct Draft {
    pub kernel: Arc<Kernel>,
    pub range: Range,
    /// False while arguments are missing that an update may still give.
    is_complete: bool,
    /// The word for the default on-device queue that there was at the recording or the last update.
    default_queue: Option<u64>,
}

impl Object for Dispatch {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        self.kernel.owner()
    }
}

impl Dispatch {
    pub fn range(&self) -> Range {
        self.current.lock().range
    }

    pub(super) fn is_complete(&self) -> bool {
        self.current.lock().is_complete
    }

    /// The command for one run. It fails if the host has released an argument.
    pub(super) fn command(&self, queue: &Queue) -> Result<Command> {
        self.current.lock().command(queue)
    }
}

impl Draft {
    fn new(kernel: &Kernel, range: Range) -> Self {
        Self { kernel: kernel.duplicate(), range, is_complete: false, default_queue: None }
    }

    fn duplicate(&self) -> Self {
        Self { kernel: self.kernel.duplicate(), ..*self }
    }

    fn command(&self, queue: &Queue) -> Result<Command> {
        self.kernel.launch_with_default_queue(CL_COMMAND_NDRANGE_KERNEL, queue, self.range, || self.default_queue)
    }

    /// Checks that the launch could run on this queue, or will once its missing arguments have come.
    fn settle(&mut self, queue: &Queue, may_lack_arguments: bool) -> Result<()> {
        self.default_queue = queue.context().default_queues.word(queue.device());
        self.is_complete = match self.command(queue) {
            Ok(_) => true,
            Err(error) if may_lack_arguments && error.code == CL_INVALID_KERNEL_ARGS => {
                self.kernel.check_range(queue.device(), self.range)?;
                false
            }
            Err(error) => return Err(error),
        };
        Ok(())
    }
}

/// Unknown if the driver chooses the local size.
fn is_uniform(range: Range) -> Option<bool> {
    range.local.map(|local| (0..3).all(|axis| range.global[axis].is_multiple_of(local[axis])))
}

impl CommandBuffer {
    /// Adds a launch, and gives its sync point too.
    pub fn record_launch(
        self: &Arc<Self>,
        queue: usize,
        waits: &[u32],
        kernel: Arc<Kernel>,
        range: Range,
        options: DispatchOptions,
    ) -> Result<(u32, Arc<Dispatch>)> {
        let mut recording = self.recording.lock();
        recording.check_accepts(waits)?;
        let countable = range.local.is_some() || !(options.fixed_groups || self.options.fixed_groups);
        ensure!(countable, CL_INVALID_VALUE, "local_work_size is null, but the number of work-groups is asserted");
        let draft = Draft::new(&kernel, range);
        let dispatch = self.push_launch(&mut recording, queue, kernel, draft, options)?;
        Ok((recording.steps.len() as u32, dispatch))
    }

    fn push_launch(
        self: &Arc<Self>,
        recording: &mut Recording,
        queue: usize,
        kernel: Arc<Kernel>,
        mut draft: Draft,
        options: DispatchOptions,
    ) -> Result<Arc<Dispatch>> {
        let may_lack_arguments = self.options.mutable && options.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        draft.settle(&self.queues[queue], may_lack_arguments)?;
        let dispatch = Arc::new(Dispatch {
            identity: Identity::default(),
            buffer: Arc::downgrade(self),
            kernel,
            options,
            queue,
            current: Lock::new(draft),
        });
        recording.push(queue, Action::Launch(dispatch.clone()));
        Ok(dispatch)
    }

    /// A copy for other queues, and its counterparts of some launches. With fewer queues, each takes over several.
    pub fn remap(&self, queues: Vec<Arc<Queue>>, named: &[Arc<Dispatch>]) -> Result<(Arc<Self>, Vec<Arc<Dispatch>>)> {
        let copy = Self::new(queues, self.options.clone())?;
        copy.context().check_owns("command_buffer", self)?;
        let original = self.recording.lock();
        let mut recording = Recording::default();
        for step in &original.steps {
            let queue = step.queue % copy.queues.len();
            match &step.action {
                Action::Launch(launch) => {
                    let draft = launch.current.lock().duplicate();
                    copy.push_launch(&mut recording, queue, launch.kernel.clone(), draft, launch.options.clone())?;
                }
                Action::Command(_) => recording.steps.push(Step { queue, ..step.clone() }),
            }
        }
        let counterpart = |dispatch| {
            let pair = original.launches().zip(recording.launches()).find(|(other, _)| Arc::ptr_eq(other, dispatch));
            pair.map(|(_, copy)| copy.clone())
                .ok_or_else(|| error!(CL_INVALID_VALUE, "a handle is not command_buffer's"))
        };
        let counterparts = named.iter().map(counterpart).collect::<Result<_>>()?;
        *copy.recording.lock() = Recording { finalized: original.finalized, ..recording };
        Ok((copy, counterparts))
    }

    pub fn check_updatable(&self) -> Result<()> {
        ensure!(self.recording.lock().finalized, CL_INVALID_OPERATION, "command_buffer has not been finalized");
        ensure!(self.options.mutable, CL_INVALID_OPERATION, "command_buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR");
        Ok(())
    }

    /// Applies all the changes in order or, if one is refused, none.
    pub fn update(&self, changes: Vec<(Arc<Dispatch>, impl FnOnce(&mut Draft) -> Result<()>)>) -> Result<()> {
        // No enqueue may see some of the changes without the others.
        let _recording = self.recording.lock();
        let mut drafts: Vec<(Arc<Dispatch>, Draft)> = Vec::new();
        for (dispatch, change) in changes {
            let ours = std::ptr::eq(dispatch.buffer.as_ptr(), self);
            ensure!(ours, CL_INVALID_MUTABLE_COMMAND_KHR, "a command is not command_buffer's");
            let earlier = drafts.iter().rfind(|(other, ..)| Arc::ptr_eq(other, &dispatch));
            let mut draft = earlier.map_or_else(|| dispatch.current.lock().duplicate(), |(_, draft)| draft.duplicate());
            let was_uniform = is_uniform(draft.range);
            change(&mut draft)?;
            draft.settle(&self.queues[dispatch.queue], !dispatch.is_complete())?;
            let kept = was_uniform.is_none() || was_uniform == is_uniform(draft.range);
            ensure!(kept, CL_INVALID_OPERATION, "the update changes whether work-groups are uniform");
            drafts.push((dispatch, draft));
        }
        for (dispatch, draft) in drafts {
            *dispatch.current.lock() = draft;
        }
        Ok(())
    }
}
