//! What checking mode's code refers to by number: places in the source, and the objects that pointers point into.
//!
//! `clift_abi::check` numbers the objects, and defines the tables that this code reads while it runs.

use serde::{Deserialize, Serialize};

use crate::place::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CheckLevel {
    #[default]
    Off,
    /// Bounds, alignment, read-only buffers and image coordinates.
    Bounds,
    /// Also uninitialized reads, races and barriers.
    All,
    /// Also what is legal but suspect.
    Strict,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    pub sites: Vec<Site>,
    /// The object of the first variable.
    pub first_variable: u32,
    pub variables: Vec<CheckedVariable>,
    /// In the order of the executable's kernels.
    pub kernels: Vec<Tracking>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub place: Place,
    pub action: Action,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Read,
    Write,
    Atomic,
    Barrier,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckedVariable {
    /// The name is empty if the source gave none.
    pub name: String,
    pub space: clift_ir::Space,
    pub size: u64,
}

/// How a kernel keeps shadow memory up to date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tracking {
    /// If this is false, the kernel does not, and the other fields mean nothing.
    pub enabled: bool,
    /// False if the kernel may order its work-items with atomics.
    pub finds_races: bool,
    /// The kernel has barriers or local memory.
    pub needs_thread_shadow: bool,
    /// A cell of shadow stands for two to this power of bytes. Every write covers whole cells.
    pub global_shift: u32,
    pub local_shift: u32,
    /// The global objects that the kernel may write to; the object `ANYWHERE` stands for all.
    pub written: Vec<u32>,
}
