//! The bytes that an access covers, as a function of the work-item's ids. Where those of different work-items cannot
//! overlap, checking mode needs no shadow to rule out a race.

use serde::{Deserialize, Serialize};

/// A number that holds for a whole launch. The number in a size or an offset is the dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Factor {
    Argument(usize),
    GlobalSize(usize),
    LocalSize(usize),
    GroupCount(usize),
    GlobalOffset(usize),
}

/// A work-item's id along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Id {
    Local(usize),
    Group(usize),
}

/// A product of a constant, some factors and at most one id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    pub constant: i32,
    pub factors: Vec<Factor>,
    pub id: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// Their sum has the same low 32 bits as the access's index.
    pub terms: Vec<Term>,
    /// The access's offset is its index, times two to this power.
    pub shift: u32,
    pub bytes: u64,
}
