//! What a debugger is told of a program's source: its scopes, variables and types.
//!
//! Code belongs to the scope of the latest [`Op::Statement`](crate::Op::Statement) before it. Every variable lies in
//! memory, so one description of its place holds wherever its scope does.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use crate::entities::{Global, Location, Scope, Slot, SourceType};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    /// A scope comes after its parent.
    pub scopes: PrimaryMap<Scope, ScopeData>,
    pub types: PrimaryMap<SourceType, SourceTypeData>,
    /// The variables that are declared outside all functions.
    pub variables: Vec<Variable>,
}

impl DebugInfo {
    /// The scope and those around it, from the innermost out.
    pub fn scopes_around(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent.filter(|&parent| parent < inner))
    }
}

/// A function's body or a block in it. Each inlined copy has scopes of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScopeData {
    /// The parent of an inlined function is the scope of its call. Each function of the module has one scope without.
    pub parent: Option<Scope>,
    /// Absent for a block.
    pub function: Option<SourceFunction>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFunction {
    pub name: String,
    pub declaration: Location,
    /// The call that this copy replaced, if it is inlined.
    pub call: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: Option<SourceType>,
    /// Its position among its function's parameters, if it is one.
    pub parameter: Option<u32>,
    pub storage: Storage,
}

/// Where a variable lies. A slot is one of the function that has the variable's scope.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Storage {
    Slot(Slot),
    /// The slot holds the variable's address.
    BehindSlot(Slot),
    Global(Global),
}

/// A type of the source. Where one refers to no type, that is `void`. Sizes are in bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SourceTypeData {
    /// The encoding is one of DWARF's `DW_ATE` numbers.
    Number {
        name: String,
        size: u64,
        encoding: u8,
    },
    Pointer(Option<SourceType>),
    Reference(Option<SourceType>),
    Const(Option<SourceType>),
    Volatile(Option<SourceType>),
    Typedef {
        name: String,
        of: Option<SourceType>,
    },
    /// The length of each dimension, from the outermost in.
    Array {
        element: Option<SourceType>,
        lengths: Vec<u64>,
    },
    /// The size of a vector of three includes its padding.
    Vector {
        element: Option<SourceType>,
        length: u64,
        size: u64,
    },
    Record {
        name: String,
        is_union: bool,
        size: u64,
        members: Vec<Member>,
    },
    /// A struct that is only declared, such as what an image points to.
    Incomplete {
        name: String,
    },
    Enumeration {
        name: String,
        size: u64,
        values: Vec<(String, i64)>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Empty for an anonymous member or a base class, whose own members are found through it.
    pub name: String,
    pub ty: Option<SourceType>,
    pub bit_offset: u64,
    /// Present for a bit-field.
    pub bit_size: Option<u64>,
}
