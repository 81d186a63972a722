//! Address spaces and addresses.

use serde::{Deserialize, Serialize};

use crate::entities::Value;
use crate::spelled::spelled;

spelled! {
    /// Where an access is known to land.
    Space {
        Private = "private",
        Global = "global",
        /// Memory that does not change while the kernel runs, arguments passed by value included.
        Constant = "constant",
        Local = "local",
        Generic = "generic",
    }
}

/// How memory is touched. No access needs to be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub space: Space,
    /// Volatile or atomic: never merged, moved or removed, and a loop that tests it may be waiting on another item.
    pub volatile: bool,
}

impl From<Space> for Access {
    fn from(space: Space) -> Self {
        Self { space, volatile: false }
    }
}

/// `base + extend(index) * scale + offset`. A front end needs only `base`; `codegen` finds the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub base: Value,
    pub index: Option<Index>,
    pub offset: i32,
}

/// The scaled `I32` part of an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Index {
    pub value: Value,
    pub signed: bool,
    pub scale: i32,
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self { base, index: None, offset: 0 }
    }
}
