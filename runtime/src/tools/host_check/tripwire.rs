//! Notices that a thread of the host uses a byte which it has no right to.

use std::sync::Arc;

use clift_system::watchpoint::Watchpoint;

use super::call::Call;
use super::region::Region;
use super::snapshot::{Change, Snapshot};

pub struct Tripwire {
    watchpoint: Watchpoint,
    /// The byte's value, if the host may overwrite it.
    value: Option<Snapshot>,
}

impl Tripwire {
    /// Watches this thread. Gives nothing if the system has no watchpoint to spare.
    pub fn for_any_use(address: usize) -> Option<Self> {
        Some(Self { watchpoint: Watchpoint::new(address).ok()?, value: None })
    }

    /// A watchpoint cannot tell a read from a write, so this one trips only if the byte keeps its value.
    pub fn for_reads(address: usize) -> Option<Self> {
        let value = Snapshot::take(Region::linear(address..address + 1), 1);
        Some(Self { value, ..Self::for_any_use(address)? })
    }

    pub fn tripped_by(&self) -> Option<Arc<Call>> {
        let instruction = self.watchpoint.first_use_by_host()?;
        let is_overwritten = matches!(self.value.as_ref().and_then(Snapshot::first_change), Some(Change::At(_)));
        (!is_overwritten).then(|| Call::of_instruction(instruction))
    }
}
