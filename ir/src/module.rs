//! Modules: the functions, variables and source files of one program.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use crate::debug::DebugInfo;
use crate::entities::{File, Func, Global};
use crate::function::Function;
use crate::memory::Space;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GlobalData {
    pub name: String,
    /// `Global`, `Constant` or `Local`.
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes of the initial value; the rest are zero. Local variables have none.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// The address of `target`, plus `addend`, stored at `offset` in an initial value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
    pub addend: i64,
}

/// A kernel is a function with no results and one parameter for each OpenCL argument: a scalar as itself; a vector
/// or struct as a `Ptr` to its bytes in `Constant` space; a pointer, image, sampler, pipe or queue as a `Ptr`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub files: PrimaryMap<File, String>,
    /// Present if the program is to run under a debugger.
    pub debug: Option<DebugInfo>,
}
