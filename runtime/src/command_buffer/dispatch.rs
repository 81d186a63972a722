//! Recorded launches: updates of their arguments and ranges, and copies for other queues.

use std::sync::{Arc, Weak};

use clift_system::sync::Lock;
use opencl_sys::*;

use super::{CommandBuffer, Recording, Step};
use crate::command::Command;
use crate::kernel::Range;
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
    /// Indices into the buffer's queues and steps.
    pub queue: usize,
    index: usize,
    current: Lock<Draft>,
}

/// A launch's arguments, in a kernel object of its own, and its range.
pub struct Draft {
    pub kernel: Arc<Kernel>,
    pub range: Range,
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
}

impl Draft {
    fn new(kernel: &Kernel, range: Range) -> Self {
        Self { kernel: kernel.duplicate(), range }
    }

    fn duplicate(&self) -> Self {
        Self::new(&self.kernel, self.range)
    }

    /// Gives nothing if arguments are missing and may still come.
    fn command(&self, queue: &Queue, may_lack_arguments: bool) -> Result<Option<Command>> {
        match self.kernel.launch(CL_COMMAND_NDRANGE_KERNEL, queue, self.range) {
            Err(error) if may_lack_arguments && error.code == CL_INVALID_KERNEL_ARGS => {
                self.kernel.check_range(queue.device(), self.range).map(|()| None)
            }
            launch => launch.map(Some),
        }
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
        draft: Draft,
        options: DispatchOptions,
    ) -> Result<Arc<Dispatch>> {
        let may_lack_arguments = self.options.mutable && options.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let index = recording.push(queue, draft.command(&self.queues[queue], may_lack_arguments)?) as usize - 1;
        let (identity, buffer, current) = (Identity::default(), Arc::downgrade(self), Lock::new(draft));
        let dispatch = Arc::new(Dispatch { identity, buffer, kernel, options, queue, index, current });
        recording.dispatches.push(dispatch.clone());
        Ok(dispatch)
    }

    /// A copy for other queues, and its counterparts of some launches. With fewer queues, each takes over several.
    pub fn remap(&self, queues: Vec<Arc<Queue>>, named: &[Arc<Dispatch>]) -> Result<(Arc<Self>, Vec<Arc<Dispatch>>)> {
        let copy = Self::new(queues, self.options.clone())?;
        copy.context().check_owns("command_buffer", self)?;
        let (original, mut recording) = (self.recording.lock(), Recording::default());
        let mut dispatches = original.dispatches.iter().peekable();
        for (index, step) in original.steps.iter().enumerate() {
            let queue = step.queue % copy.queues.len();
            match dispatches.next_if(|dispatch| dispatch.index == index) {
                Some(launch) => {
                    let (kernel, draft) = (launch.kernel.clone(), launch.current.lock().duplicate());
                    copy.push_launch(&mut recording, queue, kernel, draft, launch.options.clone())?;
                }
                None => Arc::make_mut(&mut recording.steps).push(Step { queue, ..step.clone() }),
            }
        }
        let counterpart = |dispatch| {
            let place = original.dispatches.iter().position(|other| Arc::ptr_eq(other, dispatch));
            let place = place.ok_or_else(|| error!(CL_INVALID_VALUE, "a handle is not command_buffer's"))?;
            Ok(recording.dispatches[place].clone())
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
        // What an update replaces may hold the last reference to a buffer, whose destructor must run outside the lock.
        let mut replaced = Vec::new();
        let mut recording = self.recording.lock();
        let mut drafts: Vec<(Arc<Dispatch>, Draft, Option<Command>)> = Vec::new();
        for (dispatch, change) in changes {
            let ours = std::ptr::eq(dispatch.buffer.as_ptr(), self);
            ensure!(ours, CL_INVALID_MUTABLE_COMMAND_KHR, "a command is not command_buffer's");
            let earlier = drafts.iter().rfind(|(other, ..)| Arc::ptr_eq(other, &dispatch));
            let mut draft =
                earlier.map_or_else(|| dispatch.current.lock().duplicate(), |(_, draft, _)| draft.duplicate());
            let was_uniform = is_uniform(draft.range);
            change(&mut draft)?;
            let command =
                draft.command(&self.queues[dispatch.queue], recording.steps[dispatch.index].command.is_none())?;
            let kept = was_uniform.is_none() || was_uniform == is_uniform(draft.range);
            ensure!(kept, CL_INVALID_OPERATION, "the update changes whether work-groups are uniform");
            drafts.push((dispatch, draft, command));
        }
        let steps = Arc::make_mut(&mut recording.steps);
        for (dispatch, draft, command) in drafts {
            *dispatch.current.lock() = draft;
            replaced.push(std::mem::replace(&mut steps[dispatch.index].command, command.map(Arc::new)));
        }
        Ok(())
    }
}
