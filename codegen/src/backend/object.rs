//! What a back end gives: machine code that is not yet in executable memory.

use std::ops::Range;

use clift_abi::HostFunction;
use clift_ir::{Func, Location, Scope};
use cranelift_entity::SecondaryMap;

/// What an absolute address in the code points to.
#[derive(Clone, Copy)]
pub enum Symbol {
    /// An offset in the same code.
    Inside(usize),
    Outside(usize),
}

/// Where the code of a statement starts, or goes on.
#[derive(Clone, Copy)]
pub struct StatementRow {
    pub offset: u32,
    pub location: Location,
    pub scope: Scope,
    /// A breakpoint or a step may stop here.
    pub starts_line: bool,
}

/// What the debugging tier knows of one function.
#[derive(Clone, Default)]
pub struct FunctionStatements {
    /// The function's offset in the code.
    pub start: u32,
    /// In ascending order. The first one follows the prologue.
    pub rows: Vec<StatementRow>,
    /// Where the address of the batch's frame is kept, from the stack pointer as it was before the function's call.
    pub frame_address_offset: i64,
    /// The stack that the function takes for itself.
    pub stack_use: u64,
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
    /// The bytes from here on are the unwind tables of all functions, in their order.
    pub unwind_start: Option<usize>,
    /// Empty but in the debugging tier.
    pub statements: SecondaryMap<Func, FunctionStatements>,
}
