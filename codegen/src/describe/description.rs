//! One piece of loaded code, as the runtime's tools see it.

use std::any::Any;

use clift_system::symbol_file::SymbolFile;

use super::dwarf::{self, Dialect, FileMap};
use super::facts::SourceFacts;
use super::unwind::UnwindLayout;

/// The name of every function in the code of [`CodeRole::OtherWorkItems`], on which no breakpoint must land.
const OTHER_WORK_ITEMS: &str = "other_work_items";

/// Hears of all code that is made for a program, before it runs.
pub trait CodeListener: Send + Sync {
    /// Gives something if it has told a debugger of the code. That is dropped once the code can no longer run.
    fn code_loaded(&self, code: &CodeDescription) -> Option<Box<dyn Any + Send + Sync>>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum CodeRole {
    Baseline,
    Optimized,
    Debugged,
    /// A copy of the debugging tier's code, for the work-items that the user did not choose.
    OtherWorkItems,
}

pub struct CodeDescription<'a> {
    pub role: CodeRole,
    /// The code and its unwind tables, where they lie in memory.
    pub(crate) image: &'a [u8],
    pub(crate) layout: &'a UnwindLayout,
    pub(crate) source: SourceFacts<'a>,
}

impl CodeDescription<'_> {
    pub fn kernel(&self) -> &str {
        self.source.lowered.functions.values().next().map_or("", |kernel| &kernel.name)
    }

    /// The instructions and constants, in place.
    pub fn code(&self) -> &[u8] {
        &self.image[..self.layout.tables.start]
    }

    /// `.eh_frame`, in place.
    pub fn unwind_tables(&self) -> &[u8] {
        &self.image[self.layout.tables.clone()]
    }

    /// `.eh_frame_hdr`, in place.
    pub fn unwind_index(&self) -> &[u8] {
        &self.image[self.layout.index.clone()]
    }

    /// The offset at which each line's code starts, with its file and number, in ascending order.
    pub fn lines(&self, files: FileMap) -> Vec<(usize, String, u32)> {
        let located = self.source.locations.iter().filter_map(|(range, location)| {
            let (path, line) = files(self.source.module.files.get(location.file)?, location.line);
            Some((range.start as usize, path, line))
        });
        let mut lines: Vec<_> = located.collect();
        lines.dedup_by(|later, earlier| (&later.1, later.2) == (&earlier.1, earlier.2));
        lines
    }

    /// An ELF file with the code's symbols, unwind tables and DWARF.
    pub fn symbol_file(&self, files: FileMap, dialect: Dialect) -> Result<Vec<u8>, String> {
        let is_hidden = self.role == CodeRole::OtherWorkItems;
        let address = self.image.as_ptr() as u64;
        let sections = match is_hidden {
            true => Vec::new(),
            false => dwarf::write(self.source, address, &self.layout.functions, files, dialect)
                .map_err(|error| error.to_string())?,
        };
        let names =
            self.source.lowered.functions.values().map(|it| if is_hidden { OTHER_WORK_ITEMS } else { &it.name });
        let file = SymbolFile {
            image: self.image,
            unwind_tables: self.layout.tables.clone(),
            functions: names.zip(self.layout.functions.iter().cloned()).collect(),
            debug_sections: sections.iter().map(|(name, contents)| (*name, &contents[..])).collect(),
        };
        Ok(file.to_bytes())
    }
}
