//! Lists the further code that a kernel gets, and tries, if it stays hot.

use super::blocking::blocked_variants;
use super::facts::LaunchFacts;
use super::inputs::PlanInputs;
use super::tasks::{Plan, Variant};
use crate::target::VectorTarget;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Candidate {
    /// It gets non-temporal stores if those have won.
    Variant(Variant),
    /// The best variant so far, with non-temporal stores.
    NonTemporal,
    /// The best variant so far, with prefetching if it has none, and else without.
    OtherPrefetching,
}

impl Candidate {
    /// Gives nothing if the candidate makes no sense after that best variant.
    pub fn variant(self, best: Option<Variant>) -> Option<Variant> {
        let best = best.filter(|best| best.width > 1);
        match self {
            Self::Variant(variant) => {
                let non_temporal =
                    variant.non_temporal || variant.width > 1 && best.is_some_and(|best| best.non_temporal);
                Some(Variant { non_temporal, ..variant })
            }
            Self::NonTemporal => best.map(|best| Variant { non_temporal: true, ..best }),
            Self::OtherPrefetching => best.map(|best| Variant { prefetches: !best.prefetches, ..best }),
        }
    }
}

/// The likeliest comes first. All suit every launch with these facts that `first` suits.
pub fn candidates(
    plan: &Plan,
    first: Variant,
    inputs: PlanInputs,
    facts: &LaunchFacts,
    target: VectorTarget,
) -> Vec<Candidate> {
    let first = Variant { prefetches: plan.streams && first.width > 1, ..first };
    let mut variants = blocked_variants(first, inputs, facts, target);
    variants.push(first);
    // If short rows made the batch narrower, the further lanes of a wider one would be idle.
    let was_narrowed = plan.widths.optimized != Some(first.width);
    for width in plan.widths.alternatives.into_iter().flatten().filter(|&width| width < first.width || !was_narrowed) {
        let partial = width > 1 && (first.partial || width > first.width);
        variants.push(Variant { width, partial, prefetches: first.prefetches && width > 1, ..first });
    }
    let mut candidates: Vec<_> = variants.into_iter().map(Candidate::Variant).collect();
    if plan.allows_non_temporal && target.has_non_temporal_stores {
        // They may gain more than any other width.
        candidates.insert(1, Candidate::NonTemporal);
    }
    candidates.extend((plan.streams || inputs.loads_in_loop).then_some(Candidate::OtherPrefetching));
    candidates
}

/// Whether a variant is one that these candidates can lead to.
pub fn is_among(variant: Variant, candidates: &[Candidate]) -> bool {
    let bare = |variant| Variant { non_temporal: false, prefetches: false, ..variant };
    let is_same = |candidate: &Candidate| candidate.variant(None).is_some_and(|other| bare(other) == bare(variant));
    candidates.iter().any(is_same) && (!variant.non_temporal || candidates.contains(&Candidate::NonTemporal))
}
