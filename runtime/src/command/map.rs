//! Maps, unmaps and migrations. Where host and device share one memory, these move nothing, and only say what they
//! concern. A device with memory of its own moves exactly what the specification promises, and leaves junk elsewhere.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::{SmallVec, smallvec};

use super::effect::{Access, Effect, Target};
use super::guard::guarded;
use super::place::Place;
use super::transfer::copy_between;
use super::work::{Activity, Command, Execution, Thread, Work};
use crate::storage::{HostView, MapFlags, Mapping, MemFlags};
use crate::{Context, Memory, Result, ensure, error};

/// Hands places from the device to the host, or back.
struct HandOver {
    places: SmallVec<[Place; 1]>,
    access: Access,
}

impl Work for HandOver {
    fn effects(&self, _: &Context, visit: &mut dyn FnMut(Effect)) {
        self.places.iter().for_each(|place| visit(place.effect(self.access)));
    }

    fn thread(&self) -> Thread {
        if self.places.iter().any(|place| host_view(place).is_some()) { Thread::Any } else { Thread::Current }
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Other
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        let leaves_junk = execution.context.description().liberties.junk;
        for place in &self.places {
            let spoil = || if leaves_junk { guarded(execution, || place.as_mapped().fill_with_junk()) } else { Ok(()) };
            let effect = place.effect(self.access);
            match self.access {
                _ if execution.context.description().has_unified_memory => {}
                Access::Map(flags) => execution.context.svm.open_mapping(effect.span(), flags),
                Access::Unmap(flags) => execution.context.svm.close_mapping(effect.span(), flags),
                _ => {}
            }
            match (self.access, host_view(place)) {
                (Access::Map(MapFlags::WRITE_INVALIDATE_REGION), _) => spoil()?,
                // The host's own copy is still right, and may lie in pages that cannot be written.
                (_, Some(HostView::Given(_))) if is_immutable(place) => {}
                (Access::Map(_), Some(_)) => copy_between(place, &place.as_mapped(), execution)?,
                (Access::Unmap(flags), Some(view)) => {
                    // Programs often unmap an object, release it and free its host memory, with no wait between.
                    if Access::Map(flags).may_write() && !place.object().is_some_and(Memory::is_last_reference) {
                        copy_between(&place.as_mapped(), place, execution)?;
                    }
                    view.close_mapping(|| _ = spoil());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn host_view(place: &Place) -> Option<&HostView> {
    place.object()?.host_view()
}

fn is_immutable(place: &Place) -> bool {
    place.object().is_some_and(|memory| memory.root().0.flags().contains(MemFlags::IMMUTABLE_EXT))
}

impl Command {
    /// Records a mapping at once, since the host gets its address before the command runs. Gives that address too.
    pub(crate) fn map(
        kind: cl_command_type,
        context: &Context,
        place: Place,
        flags: MapFlags,
    ) -> Result<(Self, usize)> {
        ensure!(place.layout.size() > 0, CL_INVALID_VALUE, "size is zero");
        place.check_host_access(flags)?;
        if let Some(memory) = place.object() {
            memory.host_view().map_or(Ok(()), |view| view.open_mapping(memory.root().0.size()))?;
        }
        let address = place.as_mapped().resolve() + place.layout.offset();
        let mapping = Mapping { layout: place.layout, flags };
        match place.target() {
            Target::Object(memory) => memory.mappings.lock().add(address, mapping),
            Target::Address(_) => context.svm.add_mapping(address, mapping),
        }
        Ok((Self::new(kind, HandOver { places: smallvec![place], access: Access::Map(flags) }), address))
    }

    /// Forgets the mapping that a map command has recorded, because the host will not get its address.
    pub(crate) fn forget_mapping(context: &Context, memory: Option<&Memory>, address: usize) {
        match memory {
            Some(memory) => memory.mappings.lock().remove(address),
            None => context.svm.remove_mapping(address),
        };
        if let Some(view) = memory.and_then(Memory::host_view) {
            view.close_mapping(|| {});
        }
    }

    pub fn unmap(memory: &Arc<Memory>, address: usize) -> Result<Self> {
        let mapping = memory.mappings.lock().remove(address);
        let Mapping { layout, flags } =
            mapping.ok_or_else(|| error!(CL_INVALID_VALUE, "mapped_ptr is no mapping of memobj"))?;
        let places = smallvec![Place::new(memory, layout)?];
        Ok(Self::new(CL_COMMAND_UNMAP_MEM_OBJECT, HandOver { places, access: Access::Unmap(flags) }))
    }

    /// `start` is where the mapping begins. The specification names no error for an address that is not mapped.
    pub fn unmap_shared(context: &Context, mut start: Place) -> Self {
        let Some(Mapping { layout, flags }) = context.svm.remove_mapping(start.resolve()) else {
            return Self::empty(CL_COMMAND_SVM_UNMAP);
        };
        start.layout = layout;
        Self::new(CL_COMMAND_SVM_UNMAP, HandOver { places: smallvec![start], access: Access::Unmap(flags) })
    }

    pub fn migrate(kind: cl_command_type, places: Vec<Place>, flags: cl_mem_migration_flags) -> Result<Self> {
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        ensure!(flags & !known == 0, CL_INVALID_VALUE, "flags {flags:#x} has unknown bits");
        Ok(Self::new(kind, HandOver { places: places.into(), access: Access::Migrate }))
    }

    /// Advice on unified memory, which changes nothing.
    pub fn advise(advice: cl_uint) -> Result<Self> {
        ensure!(advice == 0, CL_INVALID_VALUE, "advice is {advice:#x}, but the extension defines none");
        Ok(Self::empty(CL_COMMAND_MEMADVISE_INTEL))
    }
}
