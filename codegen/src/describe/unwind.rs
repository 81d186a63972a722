//! Finishes a back end's unwind tables, and finds its functions in them.

use std::ops::Range;

use gimli::constants::{DW_EH_PE_datarel, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_udata4};
use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};

const INDEX_VERSION: u8 = 1;

/// Where things lie in a piece of code.
pub struct UnwindLayout {
    /// `.eh_frame`, which follows the code and its constants.
    pub tables: Range<usize>,
    /// `.eh_frame_hdr`, which follows that.
    pub index: Range<usize>,
    /// In the order in which the back end was given them.
    pub functions: Vec<Range<usize>>,
}

impl UnwindLayout {
    /// Appends the end mark and the index to the tables that lie from `start` to the end of the bytes.
    pub fn finish(bytes: &mut Vec<u8>, start: usize) -> gimli::Result<Self> {
        bytes.extend(0u32.to_le_bytes());
        let tables = start..bytes.len();
        let section = EhFrame::new(&bytes[tables.clone()], LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(start as u64);
        let mut functions = Vec::new();
        let mut index_rows = Vec::new();
        let mut entries = section.entries(&bases);
        while let Some(entry) = entries.next()? {
            if let CieOrFde::Fde(partial) = entry {
                let function = partial.parse(EhFrame::cie_from_offset)?;
                functions.push(function.initial_address() as usize..function.end_address() as usize);
                index_rows.push([function.initial_address() as usize, start + function.offset()]);
            }
        }

        let distance = |from: usize, to: usize| (to.wrapping_sub(from) as i32).to_le_bytes();
        let encodings = [DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4];
        bytes.push(INDEX_VERSION);
        bytes.extend(encodings.map(|encoding| encoding.0));
        bytes.extend(distance(bytes.len(), start));
        bytes.extend((index_rows.len() as u32).to_le_bytes());
        index_rows.sort();
        bytes.extend(index_rows.into_iter().flatten().flat_map(|offset| distance(tables.end, offset)));
        Ok(Self { index: tables.end..bytes.len(), tables, functions })
    }
}
