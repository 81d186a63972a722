//! Finds the host using memory that it has a pointer to, but must map first: that of `CL_MEM_USE_HOST_PTR`, and
//! coarse-grained SVM. A write shows as a change between two commands. A read trips a watchpoint.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use clift_report::Kind;

use super::call::Call;
use super::clock::Clock;
use super::finding::{Findings, Mistake};
use super::region::Region;
use super::running::Running;
use super::snapshot::{Change, Snapshot};
use super::touch::{Storage, Touch};
use super::tripwire::ReadTripwire;

/// The most bytes that are kept of one storage, and compared for each command on it.
pub const SNAPSHOT_BYTES: usize = 256 << 10;
const MOST_SNAPSHOTS: usize = 128;
/// This leaves a thread one watchpoint for a read that does not block.
const MOST_RESULTS: usize = 3;

#[derive(Default)]
pub struct Unmapped {
    /// The oldest first.
    baselines: VecDeque<Baseline>,
    results: VecDeque<UnfetchedResult>,
}

/// What the host's side of some storage held when the driver last had a reason to change it.
struct Baseline {
    storage: Storage,
    snapshot: Snapshot,
    call: Arc<Call>,
    /// What happened at that call.
    occasion: &'static str,
}

/// A byte that a command has changed, and that the host has not mapped since.
struct UnfetchedResult {
    writer: Touch,
    /// Where the host would look for it.
    address: usize,
    /// It is laid once the host knows that the command has ended, on the thread that learns so.
    tripwire: Option<Option<ReadTripwire>>,
}

impl UnfetchedResult {
    /// Takes the tripwire up.
    fn report_any_read(&mut self, findings: &mut Findings) {
        let Some(access) = self.tripwire.take().flatten().and_then(|tripwire| tripwire.tripped_by()) else { return };
        let writer = &self.writer;
        let offset = writer.offset_of_hosts(self.address);
        let (subject, object, what) = (writer.subject(), writer.object(), description(writer.storage));
        let detail = format!("{subject} writes {object} at offset {offset}, which is {what}");
        let mistake = Mistake::of(Kind::Unmapped, "host read without a map", writer, detail);
        findings.add(mistake.at_offset(offset).against(&access, "the host reads that byte with no map".into()));
    }
}

fn description(storage: Storage) -> &'static str {
    if matches!(storage, Storage::Svm(_)) { "coarse-grained SVM" } else { "memory of CL_MEM_USE_HOST_PTR" }
}

fn may_change(storage: Storage, addresses: &Range<usize>, running: &Running) -> bool {
    running.may_write(addresses) || matches!(storage, Storage::Svm(_)) && running.has_kernel()
}

impl Unmapped {
    /// Notes what the host's side of some storage holds, unless that is known. Nothing of it is mapped.
    pub fn set_baseline(
        &mut self,
        storage: Storage,
        addresses: Range<usize>,
        (call, occasion): (&Arc<Call>, &'static str),
        running: &Running,
    ) {
        if may_change(storage, &addresses, running) || self.baselines.iter().any(|it| it.storage == storage) {
            return;
        }
        if self.baselines.len() == MOST_SNAPSHOTS {
            self.baselines.pop_front();
        }
        let snapshot = Snapshot::take(Region::linear(addresses), SNAPSHOT_BYTES);
        self.baselines.extend(snapshot.map(|snapshot| Baseline { storage, snapshot, call: call.clone(), occasion }));
    }

    /// A command begins.
    pub fn begin(&mut self, touch: &Touch, findings: &mut Findings) {
        if touch.map_flags().is_some() {
            self.end_results(|result| result.writer.storage == touch.storage, findings);
        } else if touch.is_bound() {
            // A tripwire judges by the byte's value, which the kernel may change. The next wait lays a new one.
            let results =
                self.results.iter_mut().filter(|result| touch.may_write && result.writer.storage == touch.storage);
            results.for_each(|result| result.report_any_read(findings));
        } else {
            // A transfer between a buffer and its own host pointer brings the two together, as a map does.
            let span = touch.host_region.span();
            let is_renewed = touch.may_write || touch.storage == Storage::Host;
            self.results.retain(|result| !(is_renewed && span.contains(&result.address)));
        }
        let index = self.baselines.iter().position(|baseline| baseline.storage == touch.storage);
        if let Some(index) = index.filter(|_| touch.may_read)
            && let Some(Change::At(address)) =
                self.baselines[index].snapshot.first_change_within(&touch.host_region.span())
            && touch.host_region.runs().any(|run| run.contains(&address))
            && let Some(Baseline { call, occasion, .. }) = self.baselines.remove(index)
        {
            let offset = touch.offset_of_hosts(address);
            let detail =
                format!("{} reads {}, which is {}", touch.subject(), touch.object(), description(touch.storage));
            let other = format!("the host has changed the byte at offset {offset} with no map, after {occasion}");
            let mistake = Mistake::of(Kind::Unmapped, "host write without a map", touch, detail);
            findings.add(mistake.at_offset(offset).against(&call, other));
        }
    }

    /// Drops the snapshots of memory that a command may be writing.
    pub fn expect_writes(&mut self, running: &Running) {
        self.baselines.retain(|baseline| !may_change(baseline.storage, &baseline.snapshot.span(), running));
    }

    /// A command has changed the byte that the host would look for at this address.
    pub fn add_result(&mut self, writer: &Touch, address: usize, findings: &mut Findings) {
        self.results.retain(|result| result.writer.storage != writer.storage);
        if self.results.len() == MOST_RESULTS {
            self.results.pop_front().into_iter().for_each(|mut oldest| oldest.report_any_read(findings));
        }
        self.results.push_back(UnfetchedResult { writer: writer.clone(), address, tripwire: None });
    }

    /// The host now knows that these commands have ended.
    pub fn lay_tripwires(&mut self, known: &Clock) {
        for result in self.results.iter_mut().filter(|result| known.contains(result.writer.step.serial)) {
            result.tripwire.get_or_insert_with(|| ReadTripwire::new(result.address));
        }
    }

    fn end_results(&mut self, is_meant: impl Fn(&UnfetchedResult) -> bool, findings: &mut Findings) {
        while let Some(mut result) =
            self.results.iter().position(&is_meant).and_then(|index| self.results.remove(index))
        {
            result.report_any_read(findings);
        }
    }

    /// The memory is the host's again, or gone.
    pub fn forget(&mut self, storage: Storage, findings: &mut Findings) {
        self.baselines.retain(|baseline| baseline.storage != storage);
        self.end_results(|result| result.writer.storage == storage, findings);
    }

    pub fn end_all_results(&mut self, findings: &mut Findings) {
        self.end_results(|_| true, findings);
    }
}
