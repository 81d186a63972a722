//! What checking mode's code refers to by number: places in the source, and the objects that pointers point into.
//!
//! `builtins/library/check/check.h` describes the tables that this code reads while it runs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckLevel {
    #[default]
    Off,
    /// Bounds, alignment, read-only buffers and image coordinates.
    Bounds,
    /// Also uninitialized reads, races and barriers.
    All,
}

/// The object of a null pointer. It has no bytes.
pub const NOWHERE: u32 = 0;
/// The object of an address that cannot be judged. It has every byte.
pub const ANYWHERE: u32 = 1;
/// The object of a kernel's first argument. Variables follow the arguments.
pub const FIRST_ARGUMENT: u32 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    pub sites: Vec<Site>,
    /// The object of the first variable.
    pub first_variable: u32,
    pub variables: Vec<Variable>,
    /// In the order of the executable's kernels.
    pub kernels: Vec<Tracking>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line itself. It is empty if the program came from a binary that was built without checks.
    pub text: String,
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
pub struct Variable {
    /// It may be empty.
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
    /// It has barriers or local memory.
    pub needs_thread_shadow: bool,
    /// A cell of shadow stands for two to this power of bytes. Every write covers whole cells.
    pub global_shift: u32,
    pub local_shift: u32,
    /// The global objects that it may write to; [`ANYWHERE`] stands for all.
    pub written: Vec<u32>,
}
