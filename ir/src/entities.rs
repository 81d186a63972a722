//! The typed indices by which parts of a module refer to each other, and places in the source.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    pub const FIRST: Self = Self(0);
}

/// A private variable that stays in memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Func(u32);
entity_impl!(Func, "fn");

impl Func {
    pub const FIRST: Self = Self(0);
}

/// A variable in global, constant or local memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Global(u32);
entity_impl!(Global, "global");

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct File(u32);
entity_impl!(File, "file");

/// A function's body or a block, as a debugger sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

/// A type of the source, as a debugger sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceType(u32);
entity_impl!(SourceType, "type");

/// A place in the user's source. Line zero is no place; inlined code without one takes that of its call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: File,
    pub line: u32,
    pub column: u32,
}
