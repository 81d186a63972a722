//! Finds commands on SVM that the host has freed, or frees before it knows that they have ended.

use std::collections::HashMap;
use std::sync::Arc;

use clift_report::Kind;

use super::call::Call;
use super::clock::Clock;
use super::finding::{Findings, Mistake};
use super::history::History;
use super::touch::{Storage, Touch};

/// Where each allocation was freed, for as long as the heap keeps its addresses from reuse.
#[derive(Default)]
pub struct Freed(HashMap<Storage, Arc<Call>>);

impl Freed {
    /// Notes the end of an allocation. `past` has the commands that are sure to have ended.
    pub fn add(
        &mut self,
        storage: Storage,
        call: &Arc<Call>,
        past: &Clock,
        history: &History,
        findings: &mut Findings,
    ) {
        if let Some(first) = self.0.get(&storage) {
            let mistake = Mistake::new(Kind::FreedSvm, "SVM freed twice", call, "the host frees an allocation".into());
            return findings.add(mistake.against(first, "it has freed that before".into()));
        }
        let unfinished = history.not_in(past, storage).map(|footprint| &footprint.touch);
        if let Some(touch) = unfinished.filter(|touch| touch.map_flags().is_none()).last() {
            findings.add(use_of_freed(touch, call));
        }
        self.0.insert(storage, call.clone());
    }

    /// Checks a command that has run, and says whether its memory was freed.
    pub fn check(&self, touch: &Touch, findings: &mut Findings) -> bool {
        self.0.get(&touch.storage).map(|free| findings.add(use_of_freed(touch, free))).is_some()
    }

    pub fn has(&self, storage: Storage) -> bool {
        self.0.contains_key(&storage)
    }

    pub fn forget(&mut self, storage: Storage) {
        self.0.remove(&storage);
    }
}

fn use_of_freed(touch: &Touch, free: &Arc<Call>) -> Mistake {
    Mistake::of(Kind::FreedSvm, "use of freed SVM", touch, format!("{} uses {}", touch.subject(), touch.object()))
        .against(free, "the host frees the allocation before that command is sure to have ended".into())
}
