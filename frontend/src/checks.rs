//! What checking mode's code refers to by number: places in the source, and the objects that pointers point into.
//!
//! `clift_abi::check` numbers the objects, and defines the tables that this code reads while it runs.

use serde::{Deserialize, Serialize};

use crate::footprint::Footprint;
use crate::place::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CheckLevel {
    #[default]
    Off,
    /// Bounds, alignment, the rights to buffers, and image coordinates.
    Bounds,
    /// Also undefined values, races, barriers and asynchronous copies.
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
    /// Some access is through a pointer whose object is known only when it runs.
    pub has_stray_pointers: bool,
    /// The program's language has shared virtual memory.
    pub knows_svm: bool,
    /// The library's own code follows pointers into the driver's memory, as it does for pipes and blocks.
    pub reaches_driver_memory: bool,
    /// The program enqueues blocks.
    pub may_enqueue: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub place: Place,
    pub action: Action,
    /// The size of an access, if that is a constant.
    pub bytes: Option<u64>,
    pub alignment: u32,
    /// The access is part of an asynchronous copy.
    pub is_copy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Read,
    Write,
    Atomic,
    Barrier,
    /// An asynchronous copy, or a wait for one.
    Copy,
    /// A branch or arithmetic.
    Use,
    Declaration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckedVariable {
    /// The name is empty if the source gave none.
    pub name: String,
    pub space: clift_ir::Space,
    pub size: u64,
}

/// Where an undefined value came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A private variable that was not set. The name is empty if the source gave none.
    Variable { name: String, site: Option<u32> },
    /// A read of bytes that nothing had written.
    Memory { object: u32, site: Option<u32> },
    /// A branch on another undefined value, which did no more than choose this one.
    Choice { site: u32 },
}

/// How a kernel keeps shadow memory up to date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tracking {
    /// If this is false, the kernel does not, and only the next two fields mean anything.
    pub enabled: bool,
    /// The type of each argument, with no `typedef` in it. SPIR-V gives none.
    pub argument_types: Vec<String>,
    /// What is not checked in this kernel, and why.
    pub gaps: Vec<String>,
    /// The origin of each tag, from one.
    pub origins: Vec<Origin>,
    /// The kernel reads or writes the marks of local memory.
    pub marks_local_memory: bool,
    /// The image arguments of which the kernel marks each pixel that it writes.
    pub marked_images: Vec<u32>,
    pub races: RaceTracking,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RaceTracking {
    /// The `MODE_` bits that all its accesses have.
    pub mode: u32,
    pub has_barriers: bool,
    pub has_local_cells: bool,
    pub uses_sub_groups: bool,
    /// A cell of shadow stands for two to this power of bytes. Every write covers whole cells.
    pub global_shift: u32,
    pub local_shift: u32,
    /// The sites that records name.
    pub sites: Vec<u32>,
    /// What the kernel does to each global object. The object `ANYWHERE` stands for all.
    pub uses: Vec<ObjectUse>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ObjectUse {
    pub object: u32,
    pub reads: bool,
    pub writes: bool,
    /// Some of its accesses are atomic.
    pub has_atomics: bool,
    /// All its accesses are atomic for the whole device.
    pub is_atomic: bool,
    /// Where each access lies, if that is known of all.
    pub footprints: Option<Vec<Footprint>>,
}
