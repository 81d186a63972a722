//! What the checks hear of the start and the end of memory objects and SVM allocations.

use std::sync::Arc;

use super::call::Call;
use super::checker;
use super::is_on;
use super::touch::{Reach, Storage, reach_of};
use crate::storage::Grain;
use crate::{Context, Memory};

fn forget(storage: Storage) {
    checker::with(|checker, findings| checker.forget(storage, findings));
}

fn set_baseline(storage: Storage, addresses: std::ops::Range<usize>) {
    let call = Call::current();
    checker::with(|checker, _| {
        checker.baselines.set(storage, addresses, (&call, "the call that made it"), &checker.running);
    });
}

/// A new buffer or image has its first contents.
pub fn object_made(memory: &Arc<Memory>) {
    if !is_on() || memory.parent().is_some() || memory.context().svm.facts_at(memory.address()).is_some() {
        return;
    }
    let storage = Storage::of_root(memory);
    memory.destructors.push(move || forget(storage));
    if let Reach::NeedsMap(addresses) = reach_of(memory) {
        set_baseline(storage, addresses);
    }
}

/// Gives what to run before the host's callback for the end of an object. That callback tells the host that all commands
/// on the object have ended.
pub fn before_destructor(memory: &Memory) -> impl FnOnce() + Send + use<> {
    let svm = memory.context().svm.facts_at(memory.address());
    let storage = svm.map_or(Storage::of_root(memory.root().0), |svm| Storage::Svm(svm.extent.start));
    move || {
        if !is_on() {
            return;
        }
        checker::with(|checker, findings| {
            let known = checker.known.clone();
            let unknown = checker.history.not_in(&known, storage);
            unknown.for_each(|footprint| footprint.touch.step.add_end_to(&mut checker.known));
            checker.stop_guarding(storage, findings);
            checker.host_has_learned(findings);
        });
    }
}

/// There is a new allocation of SVM or unified memory at this address.
pub fn svm_allocated(context: &Context, address: usize) {
    let Some(svm) = context.svm.facts_at(address).filter(|_| is_on()) else { return };
    context.svm.call_when_gone(address, move || forget(Storage::Svm(address)));
    if svm.grain == Grain::Coarse && context.description().has_unified_memory {
        set_baseline(Storage::Svm(address), svm.extent);
    }
}

/// The host is about to free the allocation that starts at this address, if there is one.
pub fn svm_is_freed(context: &Context, address: usize) {
    if is_on() && context.svm.facts_at(address).is_some_and(|svm| svm.extent.start == address) {
        let call = Call::current();
        checker::with(|checker, findings| checker.free(Storage::Svm(address), &call, &checker.known.clone(), findings));
    }
}
