//! The bytes that a command acts on: a box of rows in a memory object, or at an address.

use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;

use super::effect::{Access, Effect, Target};
use crate::storage::{Layout, MapFlags, fill_with_junk, first_common, overlap};
use crate::{Context, Memory, Result, ensure};

/// A box of bytes that is valid for as long as this value lives.
pub struct Place {
    base: Base,
    pub(super) layout: Layout,
}

enum Base {
    Object(Arc<Memory>),
    Address(usize),
}

impl Place {
    pub fn new(memory: &Arc<Memory>, layout: Layout) -> Result<Self> {
        memory.check_range(layout.offset(), layout.span())?;
        Ok(Self { base: Base::Object(memory.clone()), layout })
    }

    pub fn bytes(memory: &Arc<Memory>, offset: usize, size: usize) -> Result<Self> {
        Self::new(memory, Layout::linear(offset, size))
    }

    pub fn whole(memory: Arc<Memory>) -> Self {
        Self { layout: Layout::linear(0, memory.size()), base: Base::Object(memory) }
    }

    /// # Safety
    /// Unless `address` is null, the box's bytes stay valid until the commands that use them have ended.
    pub unsafe fn in_host(name: &str, address: usize, layout: Layout) -> Result<Self> {
        ensure!(address != 0, CL_INVALID_VALUE, "{name} is null");
        let end = address.checked_add(layout.offset()).and_then(|start| start.checked_add(layout.span()));
        ensure!(end.is_some(), CL_INVALID_VALUE, "the region at {name} passes the end of memory");
        Ok(Self { base: Base::Address(address), layout })
    }

    /// Bytes of shared virtual memory, which may be any of the host's.
    ///
    /// # Safety
    /// As for [`Place::in_host`].
    pub unsafe fn shared(context: &Context, name: &str, address: usize, size: usize) -> Result<Self> {
        context.svm.check_range(name, address, size)?;
        // SAFETY: the caller's promise is the same.
        unsafe { Self::in_host(name, address, Layout::linear(0, size)) }
    }

    pub(crate) fn object(&self) -> Option<&Arc<Memory>> {
        match &self.base {
            Base::Object(memory) => Some(memory),
            Base::Address(_) => None,
        }
    }

    /// Checks that the object's flags let the host use the bytes so.
    pub fn check_host_access(&self, access: MapFlags) -> Result<()> {
        self.object().map_or(Ok(()), |memory| memory.flags().check_host_access(access))
    }

    pub(super) fn target(&self) -> Target<'_> {
        match &self.base {
            Base::Object(memory) => Target::Object(memory),
            Base::Address(address) => Target::Address(*address),
        }
    }

    pub(super) fn effect(&self, access: Access) -> Effect<'_> {
        Effect { target: self.target(), layout: self.layout, access, argument: None }
    }

    /// The address from which the layout's offsets now count.
    pub(super) fn resolve(&self) -> usize {
        match &self.base {
            Base::Object(memory) => memory.address(),
            Base::Address(address) => *address,
        }
    }

    /// The same box where the host finds it while it is mapped. The result is valid for as long as `self` lives.
    pub(super) fn as_mapped(&self) -> Self {
        let address = match &self.base {
            Base::Object(memory) => memory.host_address(),
            Base::Address(address) => *address,
        };
        Self { base: Base::Address(address), layout: self.layout }
    }

    pub(super) fn fill_with_junk(&self) {
        // SAFETY: each run is inside the place.
        self.runs().for_each(|run| unsafe { fill_with_junk(run) });
    }

    /// Whether any byte is in both boxes. Rows ascend in memory, so one walk along both finds out.
    pub(super) fn overlaps(&self, other: &Place) -> bool {
        let bounds = |place: &Place| {
            let start = place.resolve() + place.layout.offset();
            start..start + place.layout.span()
        };
        overlap(&bounds(self), &bounds(other)) && first_common(self.runs(), other.runs()).is_some()
    }

    fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let base = self.resolve();
        self.layout.runs().map(move |run| base + run.start..base + run.end)
    }
}
