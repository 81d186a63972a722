//! Writes the unwind tables of the functions that Cranelift compiled.

use std::ops::Range;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use gimli::write::{Address, CallFrameInstruction, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable};
use gimli::{AArch64, Register, X86_64};

const RETURN_ADDRESS: Register = if cfg!(target_arch = "aarch64") { AArch64::X30 } else { X86_64::RA };

/// Gives an `.eh_frame` that is to lie at `tables_start` in the same piece of code. A function without rules ends
/// every backtrace.
pub fn unwind_tables(
    isa: &dyn TargetIsa,
    functions: &[(Range<usize>, Option<UnwindInfo>)],
    tables_start: usize,
) -> gimli::write::Result<Vec<u8>> {
    let mut common = isa.create_systemv_cie().expect("Cranelift unwinds on this architecture");
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (place, rules) in functions {
        // The writer takes its section to lie at address zero.
        let start = Address::Constant(place.start.wrapping_sub(tables_start) as u64);
        let entry = if let Some(UnwindInfo::SystemV(rules)) = rules {
            rules.to_fde(start)
        } else {
            let mut entry = FrameDescriptionEntry::new(start, place.len() as u32);
            entry.add_instruction(0, CallFrameInstruction::Undefined(RETURN_ADDRESS));
            entry
        };
        table.add_fde(common, entry);
    }
    let mut section = EhFrame(EndianVec::new(gimli::LittleEndian));
    table.write_eh_frame(&mut section)?;
    Ok(section.0.into_vec())
}
