//! The two stages of the optimizing tier, and a launch's way through them.
//!
//! The first stage compiles one variant for any sizes and arguments, and lets the baseline code try to beat it. So a
//! kernel has fast code whatever its next launch is like. The second stage starts from that winner, once for each set of
//! [facts](crate::plan::LaunchFacts) that launches have, and its candidates take those facts for granted.
//!
//! A stage that an [earlier run](super::winners) reached starts with that run's winner, at once.

use std::sync::Arc;

use clift_ir::Type;
use clift_system::sync::Lock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kernel::{CompiledVariant, Specialization};
use super::memo::Memo;
use super::tiering::{Tiering, Waiting};
use super::winners::{Standing, Winners, fingerprint};
use crate::passes::specialize::bind::Binding;
use crate::pipeline::Specialized;
use crate::plan::{self, Candidate, LaunchFacts, LaunchHistory, Plan, Variant};
use crate::settings::{CodegenSettings, Tier};

/// Estimates of what LLVM takes for any kernel, and for each instruction of it. A kernel that has run as long is likely
/// to repay that.
const FIXED_COMPILE_NANOSECONDS: u64 = 15_000_000;
const COMPILE_NANOSECONDS_PER_INSTRUCTION: u64 = 50_000;
/// The second stage's candidates after its first may well gain nothing, so they wait this many times as long. An estimate.
const LATER_CANDIDATE_DELAY: u64 = 3;
/// The most sets of facts that get a second stage. It bounds the memory that a kernel's code takes.
const MAX_SECOND_STAGES: usize = 32;

/// The stages that a kernel's launches have reached.
pub(super) struct Stages {
    /// By the variants of the two tiers.
    first: Memo<[Variant; 2], Stage>,
    second: Lock<SecondStages>,
    winners: Winners,
}

impl Stages {
    pub fn new(specialized: &Specialized, settings: &CodegenSettings) -> Self {
        let target = settings.optimizing_target().filter(|_| settings.tier.is_none());
        let kernel = target.map_or(0, |target| fingerprint((specialized.operations(), target.register_bytes)));
        let winners = Winners::recall(target.and(settings.winner_store), kernel);
        Self { first: Memo::default(), second: Lock::default(), winners }
    }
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
    /// The baseline code is to have a trial against the stage's first code.
    pub doubts_first_code: bool,
    fingerprint: u64,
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
        let Stages { first, winners, .. } = &specialization.stages;
        let tier = baseline.program.settings.tier;
        let key = [plan.baseline, optimized];
        let make = || {
            let fingerprint = fingerprint(key);
            let has_won = winners.in_earlier_run(fingerprint).is_some_and(|standing| standing.winner.is_some());
            let nanoseconds_left = if has_won { 0 } else { specialization.compile_time(optimized) };
            let tiering =
                Tiering::new(None, vec![Waiting { candidate: Candidate::Variant(optimized), nanoseconds_left }]);
            Ok(Stage { tiering, facts: None, doubts_first_code: tier.is_none() && !has_won, fingerprint })
        };
        let stage = first.get_or_make(&key, make).ok()?;
        let may_skip_first = tier == Some(Tier::Tailored) || winners.has_earlier_run();
        let path = Self { specialization, stage, baseline, plan, separate_buffers };
        Some(may_skip_first.then(|| path.second_stage(words, None)).flatten().unwrap_or(path))
    }

    /// Notes for later runs the outcome of a trial.
    pub fn remember(&self, winner: &CompiledVariant, candidates_left: usize) {
        let is_own = if self.stage.facts.is_some() { winner.is_tailored } else { winner.back_end.is_optimizing() };
        let standing = Standing { winner: is_own.then_some(winner.variant), candidates_left };
        self.specialization.stages.winners.keep(self.stage.fingerprint, standing);
    }

    /// The way on from a stage that has its winner, if there is one.
    pub fn after(&self, winner: &Arc<CompiledVariant>, words: &[u64]) -> Option<Self> {
        let goes_on = self.stage.facts.is_none() && self.baseline.program.settings.tier.is_none();
        goes_on.then(|| self.second_stage(words, Some(winner))).flatten()
    }

    /// Without the first stage's winner, a new stage is made only if it is sure to have code of its own.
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

        if by_key.len() >= MAX_SECOND_STAGES {
            return None;
        }
        let stage = Arc::new(self.new_second_stage(&key, best)?);
        by_key.insert(key, stage.clone());
        Some(Self { stage, ..self.clone() })
    }

    fn new_second_stage(&self, key: &SecondKey, best: Option<&Arc<CompiledVariant>>) -> Option<Stage> {
        let Self { specialization, plan, baseline, .. } = self;
        let settings = &baseline.program.settings;
        let fingerprint = fingerprint(key);
        let standing = specialization.stages.winners.in_earlier_run(fingerprint);
        let earlier_winner = standing.and_then(|standing| standing.winner);
        let [_, optimized] = key.variants;
        let inputs = specialization.specialized.plan_inputs;
        let candidates = plan::candidates(plan, optimized, inputs, &key.facts, settings.optimizing_target()?);
        let wait = |(rank, &candidate): (usize, &Candidate)| {
            let delay = if rank == 0 { 1 } else { LATER_CANDIDATE_DELAY };
            let variant = candidate.variant(None).unwrap_or(optimized);
            Waiting { candidate, nanoseconds_left: delay * specialization.compile_time(variant) }
        };
        let tried = standing.map_or(0, |standing| candidates.len().saturating_sub(standing.candidates_left));
        let at_once = earlier_winner.filter(|&winner| plan::is_among(winner, &candidates));
        let at_once = at_once.map(|winner| Waiting { candidate: Candidate::Variant(winner), nanoseconds_left: 0 });
        if best.is_none() && at_once.is_none() && settings.tier.is_none() {
            return None;
        }
        let waiting = at_once.into_iter().chain(candidates.iter().enumerate().skip(tried).map(wait)).collect();
        let tiering = Tiering::new(best.cloned(), waiting);
        Some(Stage { tiering, facts: Some(key.facts.clone()), doubts_first_code: false, fingerprint })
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
