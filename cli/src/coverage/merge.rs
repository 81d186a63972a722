//! Adds up the coverage of many programs by file and line.

use std::collections::{BTreeMap, BTreeSet};

use clift_frontend::coverage::{Count, CoverageMap, Spot, Uncovered};

#[derive(Default)]
pub struct Merged {
    /// By path.
    pub files: BTreeMap<String, FileCoverage>,
    pub uncovered: BTreeSet<Uncovered>,
}

#[derive(Default)]
pub struct FileCoverage {
    /// The calls of each function, by its first line and its name.
    pub functions: BTreeMap<(u32, String), u64>,
    /// How often each condition was true and false, by line, column and ordinal. An outcome that constants rule out in
    /// every build is absent.
    pub branches: BTreeMap<(u32, u32, u32), [Option<u64>; 2]>,
    /// The counts of `CoverageMap::lines`, by line and column.
    spots: BTreeMap<(u32, u32), u64>,
    /// The lines of the functions that some build made no code for, by the line and column where each starts.
    unused: BTreeMap<(u32, u32), BTreeSet<u32>>,
    /// Where the functions start that some build did make code for.
    compiled: BTreeSet<(u32, u32)>,
}

/// How many things there are, and how many of them ran.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub hit: usize,
    pub all: usize,
}

impl FromIterator<u64> for Share {
    fn from_iter<Counts: IntoIterator<Item = u64>>(counts: Counts) -> Self {
        let add = |share: Self, count| Self { hit: share.hit + usize::from(count > 0), all: share.all + 1 };
        counts.into_iter().fold(Self::default(), add)
    }
}

impl Share {
    /// There is none of nothing.
    pub fn percent(self) -> Option<f64> {
        (self.all > 0).then(|| (100 * self.hit) as f64 / self.all as f64)
    }
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub lines: Share,
    pub branches: Share,
    pub functions: Share,
}

impl Summary {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a FileCoverage> + Clone) -> Self {
        let files = || files.clone().into_iter();
        Self {
            lines: files().flat_map(|file| file.lines().into_values()).collect(),
            branches: files().flat_map(|file| file.branches.values().flatten().flatten().copied()).collect(),
            functions: files().flat_map(|file| file.functions.values().copied()).collect(),
        }
    }
}

fn add(total: &mut u64, count: u64) {
    *total = total.saturating_add(count);
}

impl Merged {
    pub fn add(&mut self, map: &CoverageMap, counters: &[u64]) {
        let value_of = map.evaluate(counters);
        for function in &map.functions {
            let Spot { line, column, .. } = function.start;
            let file = self.file_of(map, function.start);
            add(file.functions.entry((line, function.name.clone())).or_default(), value_of(function.calls));
            if function.unused_lines.is_empty() {
                file.compiled.insert((line, column));
            }
            let own_lines = function.unused_lines.iter().filter(|spot| spot.file == function.start.file);
            file.unused.entry((line, column)).or_default().extend(own_lines.map(|spot| spot.line));
        }
        for &(spot, count) in &map.lines {
            add(self.file_of(map, spot).spots.entry((spot.line, spot.column)).or_default(), value_of(count));
        }
        for branch in map.branches.iter().filter(|branch| branch.outcomes != [Count::Zero; 2]) {
            let key = (branch.spot.line, branch.spot.column, branch.ordinal);
            let totals = self.file_of(map, branch.spot).branches.entry(key).or_default();
            for (total, count) in totals.iter_mut().zip(branch.outcomes).filter(|(_, count)| *count != Count::Zero) {
                add(total.get_or_insert(0), value_of(count));
            }
        }
        self.uncovered.extend(map.uncovered.iter().cloned());
    }

    fn file_of(&mut self, map: &CoverageMap, spot: Spot) -> &mut FileCoverage {
        self.files.entry(map.files[spot.file as usize].clone()).or_default()
    }
}

impl FileCoverage {
    /// How often each line with code has run.
    pub fn lines(&self) -> BTreeMap<u32, u64> {
        let never_compiled = self.unused.iter().filter(|(start, _)| !self.compiled.contains(start));
        let mut lines: BTreeMap<_, _> = never_compiled.flat_map(|(_, lines)| lines).map(|&line| (line, 0)).collect();
        for (&(line, _), &count) in &self.spots {
            lines.entry(line).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
        lines
    }
}
