//! What is known of how a piece of machine code came from its source.

use std::ops::Range;

use clift_ir::{Func, Global, Location, Module};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::backend::object::FunctionStatements;
use crate::pipeline::Lowered;

#[derive(Clone, Copy)]
pub struct SourceFacts<'a> {
    pub module: &'a Module,
    pub lowered: &'a Lowered,
    /// The source location of each range of offsets, in ascending order.
    pub locations: &'a [(Range<u32>, Location)],
    /// Empty but in the debugging tier.
    pub statements: &'a SecondaryMap<Func, FunctionStatements>,
    /// Where each of the kernel's local variables lies in the group's local memory.
    pub local_offsets: &'a FxHashMap<Global, u64>,
    /// The address of the program's other variables, and where each lies from there.
    pub data_address: u64,
    pub data_offsets: &'a SecondaryMap<Global, u64>,
}
