//! Compiles the code generator's LLVM assembly to bytes that run at any address.

use clift_frontend::MachineCode;
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind};
use rustc_hash::FxHashMap;

use crate::job::{Failure, Result};
use crate::llvm::Context;

pub fn assemble(context: &Context, assembly: &str, passes: &str) -> Result<MachineCode> {
    let bytes = context.parse_assembly(assembly).and_then(|module| module.object_code(passes)).map_err(Failure::new)?;
    let object = object::File::parse(&bytes[..]).map_err(Failure::new)?;
    Ok(MachineCode { bytes: link(&object)?.into(), lines: lines(&object).map_err(Failure::new)? })
}

/// Puts the constants after the code, and fills in the distances between them.
fn link(object: &object::File) -> Result<Vec<u8>> {
    let of_kind = |kind| object.sections().filter(move |section| section.kind() == kind);
    let (mut image, mut starts) = (Vec::new(), FxHashMap::default());
    for section in of_kind(SectionKind::Text).chain(of_kind(SectionKind::ReadOnlyData)) {
        image.resize(image.len().next_multiple_of(section.align().max(1) as usize), 0);
        starts.insert(section.index(), image.len());
        image.extend(section.data().map_err(Failure::new)?);
    }
    for (offset, relocation) in of_kind(SectionKind::Text).take(1).flat_map(|code| code.relocations()) {
        let symbol = match relocation.target() {
            RelocationTarget::Symbol(index) => object.symbol_by_index(index).ok(),
            _ => None,
        };
        let place = |symbol: &object::Symbol| Some(starts.get(&symbol.section_index()?)? + symbol.address() as usize);
        let is_near = matches!(relocation.kind(), RelocationKind::Relative | RelocationKind::PltRelative);
        let Some(target) = symbol.as_ref().and_then(place).filter(|_| is_near && relocation.size() == 32) else {
            let name = symbol.and_then(|symbol| symbol.name().ok()).unwrap_or_default();
            return Err(Failure::new(format!("the code needs `{name}` from outside")));
        };
        let distance = (target as i64 + relocation.addend() - offset as i64) as i32;
        image[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
    }
    Ok(image)
}

/// All code is in one section, so the table is one sequence that starts at zero and needs no relocation.
fn lines(object: &object::File) -> gimli::Result<Vec<(u32, u32)>> {
    let table = object.section_by_name(".debug_line").and_then(|section| section.data().ok()).unwrap_or_default();
    let program =
        gimli::DebugLine::new(table, gimli::LittleEndian).program(gimli::DebugLineOffset(0), 8, None, None)?;
    let (mut rows, mut lines) = (program.rows(), Vec::new());
    while let Some((_, row)) = rows.next_row()? {
        lines.push((row.address() as u32, row.line().map_or(0, |line| line.get() as u32)));
    }
    Ok(lines)
}
