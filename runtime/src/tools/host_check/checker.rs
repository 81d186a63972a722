//! All that the checks remember, under one lock for the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, MutexGuard};

use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::baselines::Baselines;
use super::call::Call;
use super::clock::{Clock, Serial};
use super::finding::Findings;
use super::freed::Freed;
use super::history::History;
use super::mappings::Mappings;
use super::off_limits::OffLimits;
use super::running::Running;
use super::touch::Storage;
use super::transfers::Transfers;

/// It holds no memory object, so that none dies, and calls the host, under the lock.
#[derive(Default)]
pub struct Checker {
    pub last_serial: Serial,
    /// The commands that the host knows to have ended.
    pub known: Clock,
    /// How many commands have been enqueued and have not ended.
    pub unfinished: usize,
    pub running: Running,
    pub history: History,
    pub mappings: Mappings,
    pub transfers: Transfers,
    pub baselines: Baselines,
    pub off_limits: OffLimits,
    pub freed: Freed,
}

/// Whether there may be something to report when the process ends. Other processes need not even read their settings.
static IS_END_EXPECTED: AtomicBool = AtomicBool::new(false);

pub fn expect_end_of_process() {
    IS_END_EXPECTED.store(true, Ordering::Relaxed);
}

pub fn is_end_of_process_expected() -> bool {
    IS_END_EXPECTED.load(Ordering::Relaxed)
}

pub fn lock() -> MutexGuard<'static, Checker> {
    static CHECKER: PerProcess<Lock<Checker>> = PerProcess::new();
    expect_end_of_process();
    CHECKER.get(Lock::default).lock()
}

/// Runs `body` under the lock, and then reports what it has found.
pub fn with<T>(body: impl FnOnce(&mut Checker, &mut Findings) -> T) -> T {
    let mut findings = Findings::default();
    let result = body(&mut lock(), &mut findings);
    findings.send();
    result
}

impl Checker {
    /// Follows a growth of `known`.
    pub fn host_has_learned(&mut self, findings: &mut Findings) {
        self.transfers.retire(&self.known, findings);
        self.off_limits.host_has_learned(&self.known, findings);
        // A command that was enqueued before now need not follow what the host has just learned.
        if self.unfinished == 0 {
            self.history.forget(|touch| self.known.contains(touch.step.serial));
        }
    }

    /// The host frees an SVM allocation. `past` has the commands that are sure to have ended.
    pub fn free(&mut self, storage: Storage, call: &Arc<Call>, past: &Clock, findings: &mut Findings) {
        self.freed.add(storage, call, past, &self.history, findings);
        self.stop_guarding(storage, findings);
    }

    /// The host needs no map to use this storage any more, or will not use it again.
    pub fn stop_guarding(&mut self, storage: Storage, findings: &mut Findings) {
        self.baselines.forget(storage);
        self.off_limits.forget(storage, findings);
    }

    /// Some storage is gone, and its addresses may be used again.
    pub fn forget(&mut self, storage: Storage, findings: &mut Findings) {
        self.history.forget(|touch| touch.storage == storage);
        self.mappings.forget(storage);
        self.stop_guarding(storage, findings);
        self.freed.forget(storage);
    }
}
