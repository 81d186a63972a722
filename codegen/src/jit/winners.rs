//! Remembers from one run of a program to the next which code won its trials.
//!
//! What is remembered only says what to compile first, and is checked against the launch. So it may be stale, or even be
//! another kernel's, and then only costs time.

use std::hash::{BuildHasher, Hash};

use clift_system::sync::Lock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::plan::Variant;
use crate::settings::WinnerStore;

/// A kernel's record starts afresh when it has this many stages, which bounds its size.
const MAX_STAGES: usize = 64;

/// How far a stage had come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Standing {
    /// Nothing if none of the stage's candidates had won.
    pub winner: Option<Variant>,
    pub candidates_left: usize,
}

/// The standing of each stage of one kernel.
pub(super) struct Winners {
    store: Option<WinnerStore>,
    kernel: u64,
    /// As it was when the kernel was first launched.
    earlier: FxHashMap<u64, Standing>,
    latest: Lock<FxHashMap<u64, Standing>>,
}

pub(super) fn fingerprint(of: impl Hash) -> u64 {
    FxBuildHasher.hash_one(of)
}

impl Winners {
    /// `kernel` is its fingerprint.
    pub fn recall(store: Option<WinnerStore>, kernel: u64) -> Self {
        let bytes = store.and_then(|store| (store.read)(kernel));
        let earlier: FxHashMap<_, _> = bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        Self { store, kernel, latest: Lock::new(earlier.clone()), earlier }
    }

    pub fn has_earlier_run(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// `stage` is its fingerprint.
    pub fn in_earlier_run(&self, stage: u64) -> Option<Standing> {
        self.earlier.get(&stage).copied()
    }

    pub fn keep(&self, stage: u64, standing: Standing) {
        let Some(store) = self.store else { return };
        let mut latest = self.latest.lock();
        if latest.len() >= MAX_STAGES {
            latest.clear();
        }
        latest.insert(stage, standing);
        if let Ok(bytes) = postcard::to_stdvec(&*latest) {
            (store.write)(self.kernel, &bytes);
        }
    }
}
