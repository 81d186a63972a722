//! Program binaries. `docs/binaries.md` describes the format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

const MAGIC: &[u8; 8] = b"CLIFTBIN";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// A well-formed program binary. Clones share their bytes.
#[derive(Clone, Debug)]
pub struct Binary {
    bytes: Arc<[u8]>,
    kind: BinaryKind,
}

impl Binary {
    /// Checks and copies what `clCreateProgramWithBinary` was given. It needs no compiler process.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let _ = (MAGIC, VERSION, bytes);
        todo!()
    }

    pub fn kind(&self) -> BinaryKind {
        self.kind
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
