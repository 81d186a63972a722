//! Acquires and releases memory objects that belong to OpenGL, EGL or Vulkan, and follows what is written in between.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use opencl_sys::cl_egl::*;
use opencl_sys::*;

use super::effect::{Access, Effect, Target};
use super::work::{Activity, Command, Execution, Thread, Work};
use crate::memory::{Foreign, Owner};
use crate::{Context, Device, Memory, Result, bail, ensure};

/// Whether commands of this type acquire objects.
pub fn is_acquire(kind: cl_command_type) -> bool {
    matches!(
        kind,
        CL_COMMAND_ACQUIRE_GL_OBJECTS
            | CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR
            | CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR
    )
}

impl Command {
    /// The type of the command tells which API must own the objects, and whether it gives or gets them.
    pub fn acquire_or_release(kind: cl_command_type, device: &Arc<Device>, objects: Vec<Arc<Memory>>) -> Result<Self> {
        for (index, memory) in objects.iter().enumerate() {
            match (kind, memory.foreign().map(|foreign| &foreign.owner)) {
                (CL_COMMAND_ACQUIRE_GL_OBJECTS | CL_COMMAND_RELEASE_GL_OBJECTS, owner) => match owner {
                    Some(Owner::Gl(object)) => object.check_exists()?,
                    _ => bail!(CL_INVALID_GL_OBJECT, "mem_objects[{index}] was not made from an object of OpenGL"),
                },
                (CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR | CL_COMMAND_RELEASE_EGL_OBJECTS_KHR, owner) => {
                    let is_egl = matches!(owner, Some(Owner::Egl(_)));
                    ensure!(
                        is_egl,
                        CL_INVALID_EGL_OBJECT_KHR,
                        "mem_objects[{index}] was not made from an image of EGL"
                    );
                }
                (_, Some(Owner::External(devices))) => {
                    let is_listed = devices.is_empty() || devices.iter().any(|listed| Arc::ptr_eq(listed, device));
                    ensure!(is_listed, CL_INVALID_COMMAND_QUEUE, "mem_objects[{index}] was imported for other devices");
                }
                _ => bail!(CL_INVALID_MEM_OBJECT, "mem_objects[{index}] was not made from external memory"),
            }
        }
        Ok(Self::new(kind, ChangeOfHands { objects, acquires: is_acquire(kind) }))
    }
}

struct ChangeOfHands {
    objects: Vec<Arc<Memory>>,
    acquires: bool,
}

impl Work for ChangeOfHands {
    fn effects(&self, _: &Context, visit: &mut dyn FnMut(Effect)) {
        let access = if self.acquires { Access::Write } else { Access::Read };
        self.objects.iter().for_each(|memory| visit(Effect::on_whole(memory, access)));
    }

    fn thread(&self) -> Thread {
        Thread::Any
    }

    fn activity(&self) -> Activity<'_> {
        let verb = if self.acquires { "acquire" } else { "release" };
        Activity::Transfer { verb, bytes: self.objects.iter().map(|memory| memory.size()).sum() }
    }

    /// The failure of one object does not keep the others' contents from their owner.
    fn run(&self, _: &Execution) -> Result<()> {
        let change_hands = if self.acquires { Memory::acquire } else { Memory::release };
        let outcomes: Vec<_> = self.objects.iter().map(|memory| change_hands(memory)).collect();
        outcomes.into_iter().collect()
    }
}

/// Calls `visit` for each effect on memory of another API, with the offset of the effect's target in that memory. An
/// acquire's own effects are left out.
pub(crate) fn foreign_effects(
    work: &dyn Work,
    kind: cl_command_type,
    context: &Context,
    mut visit: impl FnMut(Effect, &Foreign, usize),
) {
    if context.has_foreign_memory.load(Ordering::Relaxed) && !is_acquire(kind) {
        work.effects(context, &mut |effect| {
            if let Target::Object(memory) = effect.target
                && let (root, offset) = memory.root()
                && let Some(foreign) = root.foreign()
            {
                visit(effect, foreign, offset);
            }
        });
    }
}

/// Notes what a command is about to write, so that a release copies no more than that.
pub(crate) fn note_foreign_changes(work: &dyn Work, execution: &Execution) {
    foreign_effects(work, execution.kind, execution.context, |effect, foreign, offset| {
        if effect.access.may_write() {
            let start = offset + effect.layout.offset();
            foreign.note_change(start..start + effect.layout.span());
        }
    });
}
