//! What a back end gives: machine code that is not yet in executable memory.

use std::ops::Range;

use clift_abi::HostFunction;
use clift_ir::Location;

/// What an absolute address in the code points to.
#[derive(Clone, Copy)]
pub enum Symbol {
    /// An offset in the same code.
    Inside(usize),
    Outside(usize),
}

pub struct ObjectCode {
    /// The kernel comes first.
    pub bytes: Vec<u8>,
    /// The offsets at which absolute addresses go.
    pub relocations: Vec<(usize, Symbol)>,
    /// The source location of each range of offsets, in ascending order.
    pub locations: Vec<(Range<u32>, Location)>,
    /// The functions that the code calls through its task's context.
    pub hosts: Vec<HostFunction>,
}
