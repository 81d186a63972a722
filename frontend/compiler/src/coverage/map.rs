//! Turns clang's records of one source into lines, branches and functions.

use std::collections::BTreeMap;

use clift_frontend::coverage::{Branch, Count, CoverageMap, Formula, Function, Spot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::line_notes::LineNotes;
use super::lines::{Extent, find_counts};
use super::take::{Expression, FunctionRecord, Region, RegionKind, Term};
use crate::names::KERNEL_BODY;

pub fn add_records(map: &mut CoverageMap, records: &[FunctionRecord], notes: &LineNotes) {
    // A header that is included twice gives several functions for one text, and each may skip other lines. So the second
    // and later copies of a function lie in layers of their own.
    let mut copies = FxHashMap::<_, u32>::default();
    let mut layers = BTreeMap::<(u32, &str), Vec<Extent>>::new();
    for record in records {
        let Some(body) = record.regions.first() else { continue };
        let file = record.file_of(body);
        let Some(start) = notes.spot(file, body.start) else { continue };
        let name = record.name.trim_start_matches(KERNEL_BODY).to_owned();
        if record.is_unused {
            let unused_lines = (body.start[0]..=body.end[0]).filter_map(|line| notes.spot(file, [line, 0])).collect();
            map.functions.push(Function { name, start, calls: Count::Zero, unused_lines });
            continue;
        }

        let mut counts = Counts { record, formulas: &mut map.formulas, known: FxHashMap::default() };
        map.functions.push(Function { name, start, calls: counts.of(body.count), unused_lines: Vec::new() });
        map.branches.extend(branches(&mut counts, notes));
        let layer = *copies.entry((file, body.start)).and_modify(|copies| *copies += 1).or_default();
        // All regions in a macro from `-D` lie where it is used. The first is the one around the others.
        let mut seen = FxHashSet::default();
        let is_new = |it: &&Region| it.file != body.file || seen.insert((it.start, it.end, it.kind as u32));
        for region in record.regions.iter().filter(|region| region.kind != RegionKind::Branch).filter(is_new) {
            let file = record.file_of(region);
            let end = if region.kind == RegionKind::Skipped {
                notes.end_of_skip(file, region.start, region.end)
            } else {
                region.end
            };
            let extent = Extent { kind: region.kind, start: region.start, end, count: counts.of(region.count) };
            layers.entry((layer, file)).or_default().push(extent);
        }
    }
    for ((_, file), mut regions) in layers {
        find_counts(&mut regions, |line, column, count| {
            map.lines.extend(notes.spot(file, [line, column]).map(|spot| (spot, count)));
        });
    }
}

impl FunctionRecord {
    fn file_of(&self, region: &Region) -> &str {
        &self.files[region.file as usize]
    }
}

fn branches(counts: &mut Counts, notes: &LineNotes) -> Vec<Branch> {
    let record = counts.record;
    let of_kind = |kind| record.regions.iter().filter(move |region| region.kind == kind);
    let uses: FxHashMap<_, _> = of_kind(RegionKind::Expansion).map(|region| (region.expanded_file, region)).collect();
    let mut ordinals = FxHashMap::<Spot, u32>::default();
    let branch = |region: &Region| {
        let outermost = std::iter::successors(Some(region), |inner| uses.get(&inner.file).copied()).last()?;
        let spot = notes.spot(record.file_of(outermost), outermost.start)?;
        let ordinal = *ordinals.entry(spot).and_modify(|ordinal| *ordinal += 1).or_default();
        Some(Branch { spot, ordinal, outcomes: [region.count, region.false_count].map(|term| counts.of(term)) })
    };
    of_kind(RegionKind::Branch).filter_map(branch).collect()
}

/// Copies those expressions of a record that are asked for into the map's formulas.
struct Counts<'a> {
    record: &'a FunctionRecord,
    formulas: &'a mut Vec<Formula>,
    known: FxHashMap<u32, Count>,
}

impl Counts<'_> {
    fn of(&mut self, term: Term) -> Count {
        match term {
            Term::Zero => Count::Zero,
            Term::Counter(counter) => Count::Counter(counter),
            Term::Expression(index) if let Some(&count) = self.known.get(&index) => count,
            Term::Expression(index) => {
                let formula = match self.record.expressions[index as usize] {
                    Expression::Difference(left, right) => Formula::Difference(self.of(left), self.of(right)),
                    Expression::Sum(left, right) => Formula::Sum(self.of(left), self.of(right)),
                };
                self.formulas.push(formula);
                *self.known.entry(index).or_insert(Count::Formula(self.formulas.len() as u32 - 1))
            }
        }
    }
}
