//! Reads ELF files: a program's build id, a library's exports, and the code of an object file.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;
use object::elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{NativeEndian, ReadCache};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

use super::relocations::relocated;

/// The hash of its contents that the linker left in a program, if it did. Only the headers are read.
pub fn build_id(file: &File) -> Option<Vec<u8>> {
    let data = &ReadCache::new(file);
    let endian = NativeEndian::default();
    let segments = FileHeader64::<NativeEndian>::parse(data).ok()?.program_headers(endian, data).ok()?;
    let mut notes = segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?).flatten().flatten();
    let note = notes.find(|note| note.name() == ELF_NOTE_GNU && note.n_type(endian) == NT_GNU_BUILD_ID)?;
    Some(note.desc().to_vec())
}

/// A file whose code some process has loaded.
pub struct LoadedFile(Mmap);

impl LoadedFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: a process runs this file's code, so nobody changes or shortens it.
        unsafe { Mmap::map(&file) }.map(Self)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn exports(&self, name: &str) -> bool {
        let Ok(library) = object::File::parse(self.bytes()) else { return false };
        library.dynamic_symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok(name))
    }

    /// The address that the file gives a symbol which it defines, exported or not.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let file = object::File::parse(self.bytes()).ok()?;
        let mut symbols = file.dynamic_symbols().chain(file.symbols());
        symbols.find(|symbol| symbol.is_definition() && symbol.name() == Ok(name)).map(|symbol| symbol.address())
    }
}

/// An object file of position-independent code, all of which is in one section.
pub struct ObjectFile<'a>(object::File<'a>);

impl<'a> ObjectFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> io::Result<Self> {
        object::File::parse(bytes).map(Self).map_err(io::Error::other)
    }

    /// DWARF's table of lines. It is empty if the file has none.
    pub fn line_table(&self) -> &'a [u8] {
        self.0.section_by_name(".debug_line").and_then(|section| section.data().ok()).unwrap_or_default()
    }

    /// Puts the constants after the code and the unwind tables after those, and fills in the distances between them all.
    /// The result runs at the start of any page. Also gives the offset of the tables.
    pub fn link(&self) -> io::Result<(Vec<u8>, usize)> {
        const UNWIND_TABLES: &str = ".eh_frame";
        let object = &self.0;
        let of_kind = |kind| {
            object.sections().filter(move |section| section.kind() == kind && section.name() != Ok(UNWIND_TABLES))
        };
        let tables = object.section_by_name(UNWIND_TABLES).ok_or_else(|| io::Error::other("no unwind tables"))?;
        let tables_index = tables.index();
        let sections: Vec<_> =
            of_kind(SectionKind::Text).chain(of_kind(SectionKind::ReadOnlyData)).chain([tables]).collect();
        let mut image = Vec::new();
        let mut starts = HashMap::new();
        for section in &sections {
            image.resize(image.len().next_multiple_of(section.align().max(1) as usize), 0);
            starts.insert(section.index(), image.len());
            image.extend(section.data().map_err(io::Error::other)?);
        }
        for section in &sections {
            for (offset, relocation) in section.relocations() {
                let symbol = match relocation.target() {
                    RelocationTarget::Symbol(index) => object.symbol_by_index(index).ok(),
                    _ => None,
                };
                let place =
                    |symbol: &object::Symbol| Some(starts.get(&symbol.section_index()?)? + symbol.address() as usize);
                let Some(target) = symbol.as_ref().and_then(place) else {
                    let name = symbol.and_then(|symbol| symbol.name().ok()).unwrap_or_default();
                    return Err(io::Error::other(format!("the code needs `{name}` from outside")));
                };
                let at = starts[&section.index()] + offset as usize;
                let field = image[at..].first_chunk_mut().expect("a relocation lies in its section");
                let target = target as i64 + relocation.addend();
                let word = relocated(relocation.flags(), u32::from_le_bytes(*field), at as i64, target);
                let unfit = || io::Error::other(format!("the code has the relocation {:?}", relocation.flags()));
                *field = word.ok_or_else(unfit)?.to_le_bytes();
            }
        }
        Ok((image, starts[&tables_index]))
    }
}
