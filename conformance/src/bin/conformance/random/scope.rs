//! What the generator knows of the place where it is writing.

use clift_conformance::Rng;

use super::tree::Node;
use super::types::Type;
use super::waits::Waiter;

/// Elements in each input array.
pub const INPUT_LENGTH: usize = 4096;
/// The most work-items in a range.
pub const MAX_ITEMS: usize = 600;
/// Elements of the local array, and so the most work-items in a group.
pub const SHARED_LENGTH: usize = 128;
/// Elements that each work-item owns in each global array.
pub const OWNED: usize = 4;
pub const COUNTERS: usize = 16;

/// How far a value may differ between work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The same in a work-group, so it may decide whether a barrier runs.
    Uniform,
    /// Made of uniform values, but perhaps under divergent control, or the same only along a row.
    Doubtful,
    Varying,
}

/// Something that can be read, and perhaps written.
#[derive(Clone, Debug)]
pub struct Variable {
    /// For an array, `#` stands for the index.
    pub place: String,
    pub ty: Type,
    pub level: Level,
    pub length: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    ReadOnly,
    Private,
    /// Compared byte for byte after the launch.
    Global,
}

impl Variable {
    pub fn new(place: impl Into<String>, ty: Type, level: Level, kind: Kind) -> Self {
        Self { place: place.into(), ty, level, length: 1, kind }
    }

    pub fn array(self, length: usize) -> Self {
        Self { length, ..self }
    }
}

/// A statement that leaves a construct.
#[derive(Clone, Debug)]
pub struct Jump {
    pub text: String,
    /// A barrier or a uniform variable relies on the whole group taking it together.
    pub together: bool,
}

#[derive(Clone, Debug)]
pub struct Helper {
    pub name: String,
    pub parameters: Vec<(Type, Level)>,
    pub result: Type,
    /// It may have barriers, and reads local memory.
    pub together: bool,
    /// The most times that one of its statements runs in a call.
    pub repeats: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub jumps: Vec<Jump>,
    /// The whole group gets here, or none of it does.
    pub together: bool,
    /// No work-item is writing the local array.
    pub shared_is_stable: bool,
    pub in_kernel: bool,
    /// The most times that this place runs.
    pub repeats: usize,
    pub depth: usize,
}

pub struct Generator {
    pub rng: Rng,
    pub scope: Scope,
    pub helpers: Vec<Helper>,
    /// Most values have one of these types, so that they meet.
    pub palette: Vec<Type>,
    pub shared_type: Type,
    /// The elements of the arrays that helpers point into.
    pub pointee: Type,
    /// False when the driver picks the group size, which the kernel then must not see.
    pub sees_groups: bool,
    /// The program is built as OpenCL C 3.0.
    pub is_modern: bool,
    /// Indices may have large terms that cancel.
    pub has_large_terms: bool,
    /// The kernel is small and rich in patterns, and its groups are regular, so that they can be run as one.
    pub likes_patterns: bool,
    /// Absent if the kernel has no waits.
    pub waiter: Option<Waiter>,
    /// The functions that the waits call.
    pub pollers: Vec<Node>,
    /// Statements left to write.
    pub budget: usize,
    pub most_repeats: usize,
    pub names: usize,
}

impl Generator {
    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn any_type(&mut self) -> Type {
        if self.rng.percent(85) { self.rng.pick(&self.palette) } else { Type::random_scalar(&mut self.rng) }
    }

    pub fn any_level(&mut self) -> Level {
        self.rng.pick(&[Level::Uniform, Level::Doubtful, Level::Varying, Level::Varying])
    }

    pub fn variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let suitable: Vec<_> = self.scope.variables.iter().filter(|variable| suits(variable)).collect();
        (!suitable.is_empty()).then(|| self.rng.pick(&suitable).clone())
    }

    /// Runs `write` and then forgets what it did to the scope.
    pub fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let written = write(self);
        self.scope = outer;
        written
    }
}
