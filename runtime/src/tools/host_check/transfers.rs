//! Follows the host's memory under transfers that do not block. It is the command's until the host learns of the end.

use std::collections::VecDeque;
use std::sync::Arc;

use clift_report::Kind;

use super::call::Call;
use super::clock::Clock;
use super::finding::{Findings, Mistake};
use super::running::Running;
use super::snapshot::{Change, Snapshot};
use super::touch::Touch;
use super::tripwire::Tripwire;

/// The oldest transfers beyond this many are forgotten.
const MOST_TRANSFERS: usize = 256;
/// The most bytes that are kept of one transfer, and the fewer once so many are kept in all.
const SNAPSHOT_BYTES: usize = 16 << 20;
const SMALL_SNAPSHOT_BYTES: usize = 4 << 10;
const PLENTY_OF_BYTES: usize = 64 << 20;

/// The transfers whose end the host has not learned of, the oldest first.
#[derive(Default)]
pub struct Transfers(VecDeque<Transfer>);

struct Transfer {
    /// The host's side.
    touch: Touch,
    /// What the memory must still hold. It is absent if a command may have changed that.
    snapshot: Option<Snapshot>,
    /// On the first byte that a read delivers.
    tripwire: Option<Tripwire>,
    has_begun: bool,
    is_reported: bool,
}

impl Transfer {
    fn mistake(&self, title: &str, what_happened: &str) -> Mistake {
        let verb = if self.touch.may_write { "writes" } else { "reads" };
        let detail =
            format!("{} {verb} the host's memory and does not block, but {what_happened}", self.touch.subject());
        Mistake::of(Kind::UnfinishedTransfer, title, &self.touch, detail)
    }

    /// Reports what the host has done to the memory. `wait` gives the call by which it learns of the end, if it does now.
    fn check(&mut self, wait: Option<fn() -> Arc<Call>>, findings: &mut Findings) {
        if self.is_reported {
            return;
        }
        let mistake = if let Some(change) = self.snapshot.take().and_then(|snapshot| snapshot.first_change()) {
            let title = "host memory changed under an unfinished transfer";
            let mistake = match change {
                Change::At(address) => {
                    let offset = self.touch.offset_of(address);
                    self.mistake(title, &format!("the host changes the byte at offset {offset} too soon"))
                        .at_offset(offset)
                }
                Change::Gone => self.mistake(title, "the host releases that memory too soon"),
            };
            match wait {
                Some(call) => mistake.against(&call(), "the host learns of the transfer's end only".into()),
                None => mistake,
            }
        } else if let Some(access) = self.tripwire.as_ref().and_then(Tripwire::tripped_by) {
            self.mistake("result used before its wait", "the host does not wait for it first")
                .against(&access, "the host uses the memory".into())
        } else {
            return;
        };
        self.is_reported = true;
        findings.add(mistake);
    }
}

impl Transfers {
    fn snapshot_of(&self, touch: &Touch, running: &Running) -> Option<Snapshot> {
        let kept: usize = self.0.iter().filter_map(|it| it.snapshot.as_ref()).map(Snapshot::memory_used).sum();
        let budget = if kept < PLENTY_OF_BYTES { SNAPSHOT_BYTES } else { SMALL_SNAPSHOT_BYTES };
        (!running.may_write(&touch.region.span())).then(|| Snapshot::take(touch.region, budget))?
    }

    /// Adds the host's side of a transfer, on the thread that enqueues it.
    pub fn add(&mut self, touch: Touch, running: &Running) {
        if self.0.len() == MOST_TRANSFERS {
            self.0.pop_front();
        }
        let snapshot = self.snapshot_of(&touch, running);
        let tripwire = touch.may_write.then(|| Tripwire::for_any_use(touch.region.start())).flatten();
        self.0.push_back(Transfer { touch, snapshot, tripwire, has_begun: false, is_reported: false });
    }

    fn position_of(&self, touch: &Touch) -> Option<usize> {
        self.0.iter().position(|it| it.touch.step.serial == touch.step.serial && it.touch.access == touch.access)
    }

    /// A command begins, which may be one of the transfers. A read is about to wipe out what the host has changed.
    pub fn begin(&mut self, touch: &Touch, findings: &mut Findings) {
        if let Some(index) = self.position_of(touch) {
            self.0[index].has_begun = true;
            if touch.may_write {
                self.0[index].check(None, findings);
            }
        }
    }

    /// A command has run. The host must leave what a read has delivered alone too.
    pub fn end(&mut self, touch: &Touch, running: &Running) {
        if let Some(index) = self.position_of(touch).filter(|_| touch.may_write) {
            self.0[index].snapshot = self.snapshot_of(touch, running);
        }
    }

    /// Drops the snapshots of memory that a command may be writing.
    pub fn expect_writes(&mut self, running: &Running) {
        for transfer in &mut self.0 {
            transfer.snapshot.take_if(|snapshot| running.may_write(&snapshot.span()));
        }
    }

    /// The host's own code may be what a transfer has been waiting for, and so may have used the memory until now.
    pub fn pardon_those_not_begun(&mut self) {
        for transfer in self.0.iter_mut().filter(|transfer| !transfer.has_begun) {
            transfer.snapshot = None;
            transfer.tripwire = None;
        }
    }

    /// The host now knows that these commands have ended.
    pub fn retire(&mut self, known: &Clock, findings: &mut Findings) {
        self.0.retain_mut(|transfer| {
            let has_ended = known.contains(transfer.touch.step.serial);
            if has_ended {
                transfer.check(Some(Call::current), findings);
            }
            !has_ended
        });
    }

    pub fn process_ends(&mut self, findings: &mut Findings) {
        for read in self.0.drain(..).filter(|transfer| transfer.touch.may_write && !transfer.is_reported) {
            let mistake = read.mistake("read that is never waited for", "the process ends with no wait for it");
            findings.add(match read.tripwire.as_ref().and_then(Tripwire::tripped_by) {
                Some(access) => mistake.against(&access, "the host uses the memory".into()),
                None => mistake,
            });
        }
    }
}
