//! Gathers the findings of one launch, and picks one for each bug.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use clift_abi::check::{ANYWHERE, Purpose};
use clift_frontend::checks::{Action, Origin, Site};
use clift_report::Kind;

use super::finding::{Finding, Violation};

#[derive(Default)]
pub struct Findings {
    /// By site, kind and variant. With each is the number of findings that came before it.
    kept: BTreeMap<(u32, Kind, u32), (Finding, u64)>,
    seen: u64,
    /// For the tag of each choice, the tag of the value that decided it.
    deciders: BTreeMap<u32, u32>,
}

/// What the findings of one bug have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause<'a> {
    /// Once a group has come apart, its later barriers cannot match.
    Divergence,
    /// A write that lacks a barrier races with each access after it.
    Writer(u32),
    /// An undefined value spreads to all that is computed from it.
    Variable(u32),
    Unwritten(u32),
    /// `a[i] += 1` reads and writes outside `a`.
    Line {
        kind: Kind,
        file: &'a str,
        line: u32,
        calls: Vec<(&'a str, u32, u32)>,
        object: u32,
    },
}

impl Findings {
    /// Keeps the lowest work-item's case, so that reports do not depend on the order of threads. Says whether the finding
    /// is the first of its kind at its site.
    pub fn add(&mut self, found: Finding) -> bool {
        self.seen += 1;
        match self.kept.entry((found.site, found.violation.kind(), found.violation.variant())) {
            Entry::Vacant(entry) => _ = entry.insert((found, self.seen)),
            Entry::Occupied(mut entry) => {
                let (kept, turn) = entry.get_mut();
                let count = kept.count + 1;
                if (barriers_before(&found), found.item) < (barriers_before(kept), kept.item) {
                    (*kept, *turn) = (found, self.seen);
                }
                kept.count = count;
                return false;
            }
        }
        true
    }

    pub fn note_choice(&mut self, tag: u32, decider: u32) {
        // A choice in a loop may be decided by its own last result.
        if decider != tag {
            self.deciders.entry(tag).or_insert(decider);
        }
    }

    /// The origin of an undefined value with this tag, and the site of the first choice that it made on its way.
    pub fn trace(&self, origins: &[Origin], mut tag: u32) -> (u32, Option<u32>) {
        let mut choice = None;
        for _ in 0..self.deciders.len() {
            let (Some(&Origin::Choice { site }), Some(&decider)) = (origin_of(origins, tag), self.deciders.get(&tag))
            else {
                break;
            };
            (tag, choice) = (decider, Some(site));
        }
        (tag, choice)
    }

    /// One finding for each bug. What may only follow from another bug is left out until that one is fixed.
    pub fn bugs(&self, sites: &[Site], origins: &[Origin]) -> Vec<Finding> {
        let all = || self.kept.values().map(|(finding, _)| finding);
        let has_diverged = all().any(|it| matches!(it.violation, Violation::Divergence { .. }));
        let lacks_wait = all().any(|it| matches!(it.violation, Violation::Event(_)));
        let is_copy = |site: u32| sites.get(site as usize).is_some_and(|site| site.is_copy);
        let raced: BTreeSet<_> = all().filter(|it| it.violation.kind() == Kind::Race).map(|it| it.object).collect();
        let has_wild_address =
            |it: &&Finding| matches!(it.violation, Violation::Undefined { purpose: Purpose::Address, .. });
        let wild_sites: BTreeSet<_> = all().filter(has_wild_address).map(|it| it.site).collect();

        let cause_of = |finding: &Finding| match finding.violation {
            Violation::Divergence { .. } => Some(Cause::Divergence),
            Violation::Race { other, .. }
                if lacks_wait && [Some(finding.site), other.site].into_iter().flatten().any(is_copy) =>
            {
                None
            }
            Violation::Race { writer, .. } => (!has_diverged).then_some(Cause::Writer(writer)),
            Violation::Event(_) if has_diverged => None,
            Violation::Undefined { origin, .. } => match origin_of(origins, origin) {
                Some(Origin::Variable { .. }) => Some(Cause::Variable(origin)),
                Some(&Origin::Memory { object, .. }) => {
                    (!has_diverged && !raced.contains(&object)).then_some(Cause::Unwritten(object))
                }
                _ => (!has_diverged && raced.is_empty()).then_some(Cause::Unwritten(ANYWHERE)),
            },
            _ if wild_sites.contains(&finding.site) => None,
            violation => {
                let place = &sites.get(finding.site as usize)?.place;
                let calls = place.stack.iter().map(|call| (&*call.file, call.line, call.column)).collect();
                Some(Cause::Line {
                    kind: violation.kind(),
                    file: &place.file,
                    line: place.line,
                    calls,
                    object: finding.object,
                })
            }
        };
        // A race is found from either side, depending on how work-items share lanes. Its sites do not depend on that.
        let rank = |&(finding, turn): &(Finding, u64)| match finding.violation {
            Violation::Race { .. } => (finding.site, finding.violation.variant(), 0, 0),
            Violation::Divergence { barriers, .. } => (barriers, 0, finding.item, turn),
            Violation::Undefined { .. } => (0, 0, finding.item, turn),
            violation => {
                let only_reads = sites.get(finding.site as usize).is_some_and(|site| site.action == Action::Read);
                (violation.variant(), only_reads.into(), finding.item, finding.site.into())
            }
        };
        let mut candidates: Vec<_> = self.kept.values().copied().collect();
        candidates.sort_by_key(rank);
        let mut causes = BTreeSet::new();
        let findings = candidates.into_iter().map(|(finding, _)| finding);
        let mut bugs: Vec<_> =
            findings.filter(|finding| cause_of(finding).is_some_and(|cause| causes.insert(cause))).collect();
        bugs.sort_by_key(|finding| {
            sites.get(finding.site as usize).map(|site| (site.place.line, site.place.column, finding.site))
        });
        bugs
    }
}

pub fn origin_of(origins: &[Origin], tag: u32) -> Option<&Origin> {
    origins.get((tag as usize).checked_sub(1)?)
}

fn barriers_before(finding: &Finding) -> u32 {
    if let Violation::Divergence { barriers, .. } = finding.violation { barriers } else { 0 }
}
