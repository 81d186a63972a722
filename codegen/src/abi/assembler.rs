//! How LLVM assembly becomes machine code. LLVM is in another process, so the caller supplies the way there.

/// Code that runs at any address, with its entry at the start.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Offsets in ascending order, each with the line of the assembly's debug information that starts there.
    pub lines: Vec<(u32, u32)>,
}

/// Compiles LLVM assembly for x86-64 after a pipeline of passes, which may be empty, or says why not.
pub type Assembler<'a> = &'a dyn Fn(&str, &str) -> Result<MachineCode, String>;
