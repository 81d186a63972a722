//! Notices that a thread of the host reads a byte which it has no right to yet.

use std::sync::Arc;

use clift_system::call_stack;
use clift_system::watchpoint::Watchpoint;

use super::call::Call;
use super::region::Region;
use super::snapshot::{Change, Snapshot};

pub struct Tripwire(Watchpoint);

impl Tripwire {
    /// Watches this thread. Gives nothing if the system has no watchpoint to spare.
    pub fn new(address: usize) -> Option<Self> {
        Watchpoint::new(address).ok().map(Self)
    }

    /// The first instruction of the host's that touched the byte.
    ///
    /// The driver's own code and kernels do not count. Nor does the C library, which copies for the driver, and whose
    /// functions for strings read past their ends.
    pub fn tripped_by(&self) -> Option<Arc<Call>> {
        let mut hits = self.0.hits();
        hits.dedup();
        hits.into_iter().find(|&address| call_stack::is_hosts_own_code(address)).map(Call::of_instruction)
    }
}

/// A tripwire that lets the host overwrite the byte.
pub struct ReadTripwire {
    tripwire: Tripwire,
    value: Snapshot,
}

impl ReadTripwire {
    pub fn new(address: usize) -> Option<Self> {
        let value = Snapshot::take(Region::linear(address..address + 1), 1)?;
        Some(Self { tripwire: Tripwire::new(address)?, value })
    }

    pub fn tripped_by(&self) -> Option<Arc<Call>> {
        self.tripwire.tripped_by().filter(|_| !matches!(self.value.first_change(), Some(Change::At(_))))
    }
}
