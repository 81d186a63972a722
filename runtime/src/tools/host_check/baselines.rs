//! Finds the host writing memory that it has a pointer to, but must map first: that of `CL_MEM_USE_HOST_PTR`, and
//! coarse-grained SVM. That shows as a change between two commands.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use clift_report::Kind;

use super::call::Call;
use super::finding::{Findings, Mistake};
use super::region::Region;
use super::running::Running;
use super::snapshot::{Change, Snapshot};
use super::touch::{Storage, Touch};

/// The most bytes that are kept of one storage, and compared for each command on it.
pub const SNAPSHOT_BYTES: usize = 256 << 10;
const MOST_SNAPSHOTS: usize = 128;

/// The oldest comes first.
#[derive(Default)]
pub struct Baselines(VecDeque<Baseline>);

/// What the host's side of some storage held when the driver last had a reason to change it.
struct Baseline {
    storage: Storage,
    snapshot: Snapshot,
    call: Arc<Call>,
    /// What happened at that call.
    occasion: &'static str,
}

fn may_change(storage: Storage, addresses: &Range<usize>, running: &Running) -> bool {
    running.may_write(addresses) || matches!(storage, Storage::Svm(_)) && running.has_kernel()
}

impl Baselines {
    /// Notes what the host's side of some storage holds, unless that is known. Nothing of it is mapped.
    pub fn set(
        &mut self,
        storage: Storage,
        addresses: Range<usize>,
        (call, occasion): (&Arc<Call>, &'static str),
        running: &Running,
    ) {
        if may_change(storage, &addresses, running) || self.0.iter().any(|it| it.storage == storage) {
            return;
        }
        if self.0.len() == MOST_SNAPSHOTS {
            self.0.pop_front();
        }
        let snapshot = Snapshot::take(Region::linear(addresses), SNAPSHOT_BYTES);
        self.0.extend(snapshot.map(|snapshot| Baseline { storage, snapshot, call: call.clone(), occasion }));
    }

    /// A command begins.
    pub fn begin(&mut self, touch: &Touch, findings: &mut Findings) {
        let index = self.0.iter().position(|baseline| baseline.storage == touch.storage);
        if let Some(index) = index.filter(|_| touch.may_read)
            && let Some(Change::At(address)) = self.0[index].snapshot.first_change_within(&touch.host_region.span())
            && touch.host_region.runs().any(|run| run.contains(&address))
            && let Some(Baseline { call, occasion, .. }) = self.0.remove(index)
        {
            let offset = touch.offset_of_hosts(address);
            let detail = format!("{} reads {}, which is {}", touch.subject(), touch.object(), touch.storage.why_map());
            let other = format!("the host has changed the byte at offset {offset} with no map, after {occasion}");
            let mistake = Mistake::of(Kind::Unmapped, "host write without a map", touch, detail);
            findings.add(mistake.at_offset(offset).against(&call, other));
        }
    }

    /// Drops the snapshots of memory that a command may be writing.
    pub fn expect_writes(&mut self, running: &Running) {
        self.0.retain(|baseline| !may_change(baseline.storage, &baseline.snapshot.span(), running));
    }

    /// The memory is the host's again, or gone.
    pub fn forget(&mut self, storage: Storage) {
        self.0.retain(|baseline| baseline.storage != storage);
    }
}
