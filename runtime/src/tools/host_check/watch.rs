//! The checks around one run of a command.
//!
//! A kernel's arguments only bound what it touches. So where that is cheap, or may matter, an argument is compared before
//! and after the launch. Meanwhile other commands that write there wait their turn.

use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use clift_system::fork::PerProcess;
use clift_system::sync::Condvar;

use super::checker::{self, Checker};
use super::clock::Clock;
use super::finding::Findings;
use super::footprint::Footprint;
use super::order::Step;
use super::region::Changes;
use super::running::Claim;
use super::snapshot::{Change, Snapshot};
use super::touch::{Reach, Storage, Touch};
use super::{baselines, not_acquired};
use crate::command::{Access, Activity, Thread, Work};
use crate::tools::check;
use crate::{Context, Result, catch_panic};
use clift_report::Kind;

/// The running command may be waiting for the very one that waits its turn. After this time both run, and neither's
/// comparisons count.
const LONGEST_TURN: Duration = Duration::from_secs(2);

fn turn_has_ended() -> &'static Condvar {
    static ENDED: PerProcess<Condvar> = PerProcess::new();
    ENDED.get(Condvar::default)
}

/// What one run has done through one touch.
struct Outcome {
    touch: Touch,
    /// Present if the bytes were compared.
    changes: Option<Option<Changes>>,
    /// A byte that has changed, by its address on the device.
    changed_byte: Option<usize>,
}

/// Runs a command's work through `run`, and checks it.
pub fn watch(step: &Arc<Step>, work: &dyn Work, context: &Context, run: impl FnOnce() -> Result<()>) -> Result<()> {
    let touches = Touch::all(step, work, context);
    let is_kernel = matches!(work.activity(), Activity::Kernel { .. }) || touches.iter().any(Touch::is_bound);
    let is_hosts_code = work.thread() == Thread::Runner;
    let past = step.past();

    let mut findings = Findings::default();
    not_acquired::check(step, work, context, &mut findings);
    let claim = Claim::new(step.serial, &touches, is_kernel, is_hosts_code);
    let (mut checker, claim) = wait_for_turn(claim, &touches);
    let compared = claim.compared.clone();
    if is_hosts_code {
        checker.hosts_code_begins(&past, &mut findings);
    }
    checker.begin(claim, &touches, &past, &mut findings);
    drop(checker);
    if findings.has(Kind::Unmapped) {
        // What the host wrote with no map is not also reported as never written.
        let allocations = touches.iter().filter_map(|touch| context.svm.facts_at(touch.region.base));
        allocations.for_each(|allocation| check::note_whole_allocation(&allocation));
    }
    findings.send();

    let is_compared = |touch: &Touch| touch.is_bound() && touch.may_write && compared.contains(&touch.region.span());
    let take_snapshot = |touch: &Touch| match touch.reach {
        _ if is_compared(touch) => Snapshot::take(touch.region, usize::MAX),
        Reach::NeedsMap(_) if touch.is_bound() && touch.may_write => {
            Snapshot::take(touch.region, baselines::SNAPSHOT_BYTES)
        }
        _ => None,
    };
    let snapshots: Vec<_> = touches.iter().map(take_snapshot).collect();
    let result = catch_panic(run);
    let outcomes = touches.into_iter().zip(snapshots).map(|(touch, snapshot)| {
        let change = snapshot.as_ref().and_then(Snapshot::first_change);
        let changes = match (snapshot.filter(|_| is_compared(&touch)), change) {
            (Some(snapshot), Some(Change::At(_))) => Some(snapshot.changes()),
            (Some(_), None) => Some(None),
            (Some(_), Some(Change::Gone)) | (None, _) => None,
        };
        let changed_byte = if let Some(Change::At(address)) = change { Some(address) } else { None };
        Outcome { touch, changes, changed_byte }
    });
    let outcomes = outcomes.collect();

    let is_svm_in_place = context.description().has_unified_memory;
    checker::with(|checker, findings| checker.end(step, outcomes, &past, is_svm_in_place, findings));
    turn_has_ended().notify_all();
    result
}

/// Chooses the bytes to compare, and waits until no running command writes those, or compares what this one writes.
fn wait_for_turn(mut claim: Claim, touches: &[Touch]) -> (MutexGuard<'static, Checker>, Claim) {
    let mut checker = checker::lock();
    let began = Instant::now();
    loop {
        let compared = touches.iter().filter(|touch| checker.is_worth_comparing(touch));
        claim.compared = compared.map(|touch| touch.region.span()).collect();
        match LONGEST_TURN.checked_sub(began.elapsed()).filter(|_| checker.running.should_delay(&claim)) {
            Some(time_left) => checker = turn_has_ended().wait_timeout(checker, time_left),
            None => return (checker, claim),
        }
    }
}

impl Checker {
    fn is_worth_comparing(&self, touch: &Touch) -> bool {
        // What the host may write meanwhile would pass for the kernel's.
        let host_may_write = matches!(touch.reach, Reach::Free) || self.mappings.is_open_for_writing(touch);
        if !touch.is_bound() || !touch.may_write || host_may_write {
            return false;
        }
        // With one in-order queue and nothing mapped, the result matters only if the host makes another queue soon. The
        // sizes are estimates of what costs little beside the checked kernel, or is worth its cost.
        let matters = !touch.step.is_alone || self.mappings.open(touch.storage).next().is_some();
        let (least, for_each_item, most) = if matters { (4 << 20, 1024, 256 << 20) } else { (16 << 10, 16, 1 << 20) };
        let work_items = touch.argument.as_ref().map_or(1, |argument| argument.work_items);
        touch.region.layout.size() <= work_items.saturating_mul(for_each_item).clamp(least, most)
    }

    /// A native kernel, or a function that frees SVM, knows that all which it follows has ended.
    fn hosts_code_begins(&mut self, past: &Clock, findings: &mut Findings) {
        self.known.merge(past);
        self.host_has_learned(findings);
        self.transfers.pardon_those_not_begun();
        self.off_limits.end_all(findings);
    }

    fn begin(&mut self, claim: Claim, touches: &[Touch], past: &Clock, findings: &mut Findings) {
        for touch in touches {
            self.baselines.begin(touch, findings);
            self.off_limits.begin(touch, findings);
            match (touch.storage, touch.access) {
                (Storage::Host, _) => self.transfers.begin(touch, findings),
                (storage, Access::Free) => self.free(storage, &touch.step.call, past, findings),
                _ if touch.may_write => self.mappings.expect_write(touch),
                _ => {}
            }
        }
        self.running.add(claim);
        self.transfers.expect_writes(&self.running);
        self.baselines.expect_writes(&self.running);
    }

    fn end(
        &mut self,
        step: &Step,
        outcomes: Vec<Outcome>,
        past: &Clock,
        is_svm_in_place: bool,
        findings: &mut Findings,
    ) {
        let ran_undisturbed = self.running.remove(step.serial);
        for Outcome { touch, changes, changed_byte } in outcomes {
            match touch.access {
                Access::Map(_) => self.mappings.add(&touch, !self.running.may_write(&touch.region.span())),
                Access::Unmap(_) => self.mappings.close(&touch),
                _ if touch.storage == Storage::Host => self.transfers.end(&touch, &self.running),
                _ => {}
            }
            self.guard_hosts_side(&touch, changed_byte, is_svm_in_place, findings);
            if let Some(footprint) = Footprint::new(touch, changes.filter(|_| ran_undisturbed))
                && !self.freed.check(&footprint.touch, findings)
            {
                self.mappings.check(&footprint, past, findings);
                self.history.add(footprint, past, findings);
            }
        }
    }

    /// Prepares to notice the host using the memory with no map, if it can reach that.
    fn guard_hosts_side(
        &mut self,
        touch: &Touch,
        changed_byte: Option<usize>,
        is_svm_in_place: bool,
        findings: &mut Findings,
    ) {
        let Reach::NeedsMap(addresses) = &touch.reach else { return };
        if self.mappings.open(touch.storage).next().is_some() || self.freed.has(touch.storage) {
            return;
        }
        let is_svm = matches!(touch.storage, Storage::Svm(_));
        // A device with memory of its own changes what the host finds in SVM between commands.
        if is_svm_in_place || !is_svm {
            let occasion = (&touch.step.call, "an earlier command");
            self.baselines.set(touch.storage, addresses.clone(), occasion, &self.running);
        }
        let written_byte =
            (is_svm && touch.access == Access::Write && touch.region.layout.size() > 0).then(|| touch.region.start());
        if let Some(address) = changed_byte.or(written_byte) {
            self.off_limits.add_result(touch, address - touch.region.base + touch.host_region.base, findings);
        }
    }
}
