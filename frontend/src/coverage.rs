//! What a program's counters say about its lines, branches and functions.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoverageMap {
    /// The number of counters that the program's code adds to.
    pub counters: u32,
    /// Each uses only counters and earlier formulas.
    pub formulas: Vec<Formula>,
    pub files: Vec<String>,
    pub functions: Vec<Function>,
    /// The counts of the code that starts at each spot. Column 0 stands for the code that goes on from the line before.
    /// Counts at one spot add up, and a line has run as often as its busiest spot.
    pub lines: Vec<(Spot, Count)>,
    pub branches: Vec<Branch>,
    pub uncovered: Vec<Uncovered>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Spot {
    /// An index into the map's files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Count {
    Zero,
    Counter(u32),
    Formula(u32),
}

/// Clang spares the counters whose values follow from those of others.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Formula {
    Sum(Count, Count),
    Difference(Count, Count),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Where its body starts.
    pub start: Spot,
    pub calls: Count,
    /// Clang makes no code for a `static` or `inline` function that nothing calls, and tells only its extent. These are
    /// all the lines of such a function, comments too. Any other function has none here.
    pub unused_lines: Vec<Spot>,
}

/// A condition, or a case of a `switch`. One inside a macro lies where the macro is used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub spot: Spot,
    /// Tells apart a function's branches that have one spot.
    pub ordinal: u32,
    /// How often it was true, and how often false. An outcome that a constant rules out has `Count::Zero`.
    pub outcomes: [Count; 2],
}

/// A part of a program that has no counters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Uncovered {
    /// Its kernels, or its other functions if it has no kernel.
    pub functions: Vec<String>,
    /// A clause that can follow "because".
    pub reason: String,
}

impl CoverageMap {
    /// Whether each spot of a map that came from outside is in one of its files.
    pub fn is_well_formed(&self) -> bool {
        let files = self.files.len();
        self.clone().spots_mut().all(|spot| (spot.file as usize) < files)
    }

    pub fn spots_mut(&mut self) -> impl Iterator<Item = &mut Spot> {
        let of_functions = self.functions.iter_mut().flat_map(|it| it.unused_lines.iter_mut().chain([&mut it.start]));
        let of_lines = self.lines.iter_mut().map(|(spot, _)| spot);
        of_functions.chain(of_lines).chain(self.branches.iter_mut().map(|branch| &mut branch.spot))
    }

    /// Gives the value of each count, where the counters have these values. Those past the end are zero.
    pub fn evaluate<'a>(&self, counters: &'a [u64]) -> impl Fn(Count) -> u64 + use<'a> {
        let value_of = |count, results: &[i64]| match count {
            Count::Zero => 0,
            Count::Counter(index) => counters.get(index as usize).map_or(0, |&value| value.cast_signed()),
            Count::Formula(index) => results.get(index as usize).copied().unwrap_or(0),
        };
        let mut results = Vec::with_capacity(self.formulas.len());
        for &formula in &self.formulas {
            results.push(match formula {
                Formula::Sum(left, right) => value_of(left, &results).wrapping_add(value_of(right, &results)),
                Formula::Difference(left, right) => value_of(left, &results).wrapping_sub(value_of(right, &results)),
            });
        }
        move |count| value_of(count, &results).max(0).cast_unsigned()
    }
}
