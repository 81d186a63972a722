//! A module, with the memory of its variables.

use std::sync::Arc;

use clift_ir::{Func, Global, Module, Space};
use cranelift_entity::SecondaryMap;
use memmap2::{MmapMut, MmapRaw};

use super::kernel::JitKernel;
use crate::describe::CodeListener;
use crate::error::Error;
use crate::passes::lower::frame::MemoryLayout;
use crate::settings::{CodegenSettings, Lanes, Tier};

/// A module, with the memory of its global and constant variables.
pub struct JitProgram {
    pub(super) module: Module,
    pub(super) settings: CodegenSettings,
    pub(super) listener: Option<Box<dyn CodeListener>>,
    /// Where each global or constant variable lies in the data.
    pub(super) offsets: SecondaryMap<Global, u64>,
    data: Option<MmapRaw>,
    /// Where the data starts in that mapping, which is only aligned to a page.
    data_start: usize,
}

impl JitProgram {
    /// A module with debug information gets the debugging tier and no other.
    pub fn load(
        module: Module,
        mut settings: CodegenSettings,
        listener: Option<Box<dyn CodeListener>>,
    ) -> Result<Arc<Self>, Error> {
        if module.debug.is_some() {
            settings = CodegenSettings { lanes: Some(Lanes::WorkItems(1)), tier: Some(Tier::Baseline), ..settings };
        }
        let mut layout = MemoryLayout::default();
        let mut offsets = SecondaryMap::new();
        let stored = || module.globals.iter().filter(|(_, data)| data.space != Space::Local);
        for (global, data) in stored() {
            offsets[global] = layout.reserve(data.size.max(1), data.align.into());
        }
        let mut data = None;
        let mut data_start = 0;
        if layout.end() > 0 {
            let memory = MmapMut::map_anon(layout.end().saturating_add(layout.align().saturating_sub(1)) as usize);
            let mut memory = memory.map_err(|error| Error::Memory("program-scope variables", error))?;
            let start = (memory.as_ptr() as u64).next_multiple_of(layout.align().max(1));
            data_start = start as usize - memory.as_ptr() as usize;
            for (global, variable) in stored() {
                let bytes = &mut memory[data_start + offsets[global] as usize..][..variable.size as usize];
                bytes[..variable.bytes.len()].copy_from_slice(&variable.bytes);
                for relocation in &variable.relocations {
                    let address = (start + offsets[relocation.target]).wrapping_add_signed(relocation.addend);
                    bytes[relocation.offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
                }
            }
            data = Some(memory.into());
        }
        Ok(Arc::new(Self { module, settings, listener, offsets, data, data_start }))
    }

    /// Makes a kernel of a function. Keep the kernel: it holds the code that its launches compiled.
    pub fn kernel(self: &Arc<Self>, entry: Func, required_sub_group_size: Option<u32>) -> JitKernel {
        JitKernel::new(Arc::clone(self), entry, required_sub_group_size)
    }

    pub(super) fn data_addresses(&self) -> std::ops::Range<u64> {
        self.data_address()..self.data.as_ref().map_or(0, |data| (data.as_ptr() as usize + data.len()) as u64)
    }

    pub(super) fn data_address(&self) -> u64 {
        self.data.as_ref().map_or(0, |data| (data.as_ptr() as usize + self.data_start) as u64)
    }
}
