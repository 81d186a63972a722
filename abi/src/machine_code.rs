//! What the compiler process makes of the code generator's LLVM assembly.

use serde::{Deserialize, Serialize};

/// Code that runs at any address, with its entry at the start.
#[derive(Serialize, Deserialize)]
pub struct MachineCode {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The bytes from here on are the unwind tables of all functions, in the format of `.eh_frame` but without its end mark.
    pub unwind_start: usize,
    /// Offsets in ascending order, each with the line of the assembly's debug information that starts there.
    pub lines: Vec<(u32, u32)>,
}
