//! LLVM's back end, which serves hot kernels. It compiles the code generator's LLVM assembly to bytes that run at the
//! start of any page.

use clift_abi::MachineCode;
use clift_system::elf::ObjectFile;

use crate::error::{CompileError, Result};
use crate::llvm::Context;

pub fn assemble(context: &Context, assembly: &str, passes: &str) -> Result<MachineCode> {
    let bytes =
        context.parse_assembly(assembly).and_then(|module| module.object_code(passes)).map_err(CompileError::new)?;
    let object = ObjectFile::parse(&bytes).map_err(CompileError::new)?;
    let (bytes, unwind_start) = object.link().map_err(CompileError::new)?;
    let lines = lines(object.line_table()).map_err(CompileError::new)?;
    Ok(MachineCode { bytes, unwind_start, lines })
}

/// All code is in one section, so the table is one sequence that starts at zero and needs no relocation.
fn lines(table: &[u8]) -> gimli::Result<Vec<(u32, u32)>> {
    let program =
        gimli::DebugLine::new(table, gimli::LittleEndian).program(gimli::DebugLineOffset(0), 8, None, None)?;
    let mut rows = program.rows();
    let mut lines = Vec::new();
    while let Some((_, row)) = rows.next_row()? {
        lines.push((row.address() as u32, row.line().map_or(0, |line| line.get() as u32)));
    }
    Ok(lines)
}
