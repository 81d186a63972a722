//! The two stages of the optimizing tier, and a launch's way through them.
//!
//! The first stage compiles one variant for any sizes and arguments, and lets the baseline code try to beat it. So a
//! kernel has fast code whatever its next launch is like. The second stage starts from that winner, once for each set of
//! [facts](crate::plan::LaunchFacts) that launches have, and its candidates take those facts for granted.

use std::sync::Arc;

use clift_ir::Type;
use clift_system::sync::Lock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kernel::{CompiledVariant, Specialization};
use super::memo::Memo;
use super::tiering::{Tiering, Waiting};
use crate::passes::specialize::bind::Binding;
use crate::plan::{self, Candidate, LaunchFacts, LaunchHistory, Plan, Variant};
use crate::settings::Tier;

/// Estimates of what LLVM takes for any kernel, and for each instruction of it. A kernel that has run as long is likely
/// to repay that.
const FIXED_COMPILE_NANOSECONDS: u64 = 15_000_000;
const COMPILE_NANOSECONDS_PER_INSTRUCTION: u64 = 50_000;
/// The second stage's candidates after its first may well gain nothing, so they wait this many times as long. An estimate.
const LATER_CANDIDATE_DELAY: u64 = 3;
/// The most sets of facts that get a second stage. It bounds the memory that a kernel's code takes.
const MAX_SECOND_STAGES: usize = 32;

/// The stages that a kernel's launches have reached.
#[derive(Default)]
pub(super) struct Stages {
    /// By the variants of the two tiers.
    first: Memo<[Variant; 2], Stage>,
    second: Lock<SecondStages>,
}

#[derive(Default)]
struct SecondStages {
    history: LaunchHistory,
    by_key: FxHashMap<SecondKey, Arc<Stage>>,
}

/// All that the candidates of a second stage depend on.
#[derive(PartialEq, Eq, Hash)]
struct SecondKey {
    variants: [Variant; 2],
    allows_non_temporal: bool,
    streams: bool,
    facts: LaunchFacts,
}

pub(super) struct Stage {
    pub tiering: Tiering,
    /// Nothing in the first stage.
    pub facts: Option<LaunchFacts>,
}

/// Where a launch stands on its way to faster code.
#[derive(Clone)]
pub(super) struct TierPath {
    pub specialization: Arc<Specialization>,
    pub stage: Arc<Stage>,
    pub baseline: Arc<CompiledVariant>,
    plan: Plan,
    separate_buffers: u64,
}

impl TierPath {
    /// Gives nothing if there is no optimizing tier. `words` are the launch's arguments.
    pub fn new(
        specialization: Arc<Specialization>,
        baseline: Arc<CompiledVariant>,
        plan: Plan,
        words: &[u64],
        separate_buffers: u64,
    ) -> Option<Self> {
        let optimized = plan.optimized?;
        let make = || {
            let nanoseconds_left = specialization.compile_time(optimized);
            let waiting = Waiting { candidate: Candidate::Variant(optimized), nanoseconds_left };
            Ok(Stage { tiering: Tiering::new(None, vec![waiting]), facts: None })
        };
        let stage = specialization.stages.first.get_or_make(&[plan.baseline, optimized], make).ok()?;
        let path = Self { specialization, stage, baseline, plan, separate_buffers };
        let starts_tailored = path.baseline.program.settings.tier == Some(Tier::Tailored);
        Some(starts_tailored.then(|| path.second_stage(words, None)).flatten().unwrap_or(path))
    }

    /// The way on from a stage that has its winner, if there is one.
    pub fn after(&self, winner: &Arc<CompiledVariant>, words: &[u64]) -> Option<Self> {
        let goes_on = self.stage.facts.is_none() && self.baseline.program.settings.tier.is_none();
        goes_on.then(|| self.second_stage(words, Some(winner))).flatten()
    }

    fn second_stage(&self, words: &[u64], best: Option<&Arc<CompiledVariant>>) -> Option<Self> {
        let Self { specialization, plan, .. } = self;
        let optimized = plan.optimized?;
        let integer = |(&word, (ty, binding)): (&u64, (Type, Binding))| {
            (ty.is_int() && binding == Binding::Free || binding == Binding::Local).then(|| ty.truncate(word))
        };
        let integers: SmallVec<[_; 8]> =
            words.iter().zip(specialization.specialized.parameters()).map(integer).collect();

        let SecondStages { history, by_key } = &mut *specialization.stages.second.lock();
        let Plan { baseline, allows_non_temporal, streams, .. } = *plan;
        let facts = history.note(plan, &integers, self.separate_buffers);
        let key = SecondKey { variants: [baseline, optimized], allows_non_temporal, streams, facts };
        if let Some(stage) = by_key.get(&key) {
            return Some(Self { stage: stage.clone(), ..self.clone() });
        }

        let target = self.baseline.program.settings.optimizing_target().filter(|_| by_key.len() < MAX_SECOND_STAGES)?;
        let wait = |(rank, candidate): (usize, Candidate)| {
            let delay = if rank == 0 { 1 } else { LATER_CANDIDATE_DELAY };
            let variant = candidate.variant(None).unwrap_or(optimized);
            Waiting { candidate, nanoseconds_left: delay * specialization.compile_time(variant) }
        };
        let candidates = plan::candidates(plan, optimized, specialization.specialized.plan_inputs, &key.facts, target);
        let tiering = Tiering::new(best.cloned(), candidates.into_iter().enumerate().map(wait).collect());
        let stage = Arc::new(Stage { tiering, facts: Some(key.facts.clone()) });
        by_key.insert(key, stage.clone());
        Some(Self { stage, ..self.clone() })
    }
}

impl Specialization {
    fn compile_time(&self, variant: Variant) -> u64 {
        let size = self.specialized.optimized_size(variant.width) as u64;
        FIXED_COMPILE_NANOSECONDS + COMPILE_NANOSECONDS_PER_INSTRUCTION * size
    }
}

/// The right to make one variant's optimized code, with `JitKernel::tier_up`.
#[derive(Clone)]
pub struct TierUp {
    pub(super) path: TierPath,
    pub(super) variant: Variant,
}

impl TierUp {
    /// Says in a few words how the code differs from the kernel's other optimized code.
    pub fn description(&self) -> String {
        let Variant { width, copies, non_temporal, prefetches, .. } = self.variant;
        let batches: u32 = copies.into_iter().map(u32::from).product();
        let traits = [
            (true, format!("{width} lanes")),
            (batches > 1, format!("{batches} batches as one")),
            (self.is_tailored(), "tailored".into()),
            (non_temporal, "non-temporal stores".into()),
            (prefetches, "prefetching".into()),
        ];
        traits.into_iter().filter(|entry| entry.0).map(|entry| entry.1).collect::<Vec<_>>().join(", ")
    }

    /// The work-items in a batch of that code.
    pub fn lanes(&self) -> u32 {
        self.variant.width
    }

    /// Whether the code is for the second stage, where it may gain nothing.
    pub fn is_tailored(&self) -> bool {
        self.path.stage.facts.is_some()
    }
}
