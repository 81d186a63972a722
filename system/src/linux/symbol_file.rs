//! Writes the ELF file that describes code in this process's memory to a debugger.

use std::ops::Range;

use object::elf::*;
use object::pod::{bytes_of, bytes_of_slice};
use object::{NativeEndian, U16, U32, U64};

pub(super) const MACHINE: u16 = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };
const ENDIAN: NativeEndian = NativeEndian;
/// Every section starts at a multiple of this in the file.
const ALIGN: usize = 16;
/// The numbers of the sections that others refer to.
const CODE_SECTION: u16 = 1;
const STRING_SECTION: u16 = 3;

pub struct SymbolFile<'a> {
    /// The code and then its unwind tables, where they lie in memory.
    pub image: &'a [u8],
    /// Where `.eh_frame` lies in the image.
    pub unwind_tables: Range<usize>,
    /// The name of each function, and where it lies in the image.
    pub functions: Vec<(&'a str, Range<usize>)>,
    /// The name and contents of each of DWARF's sections.
    pub debug_sections: Vec<(&'a str, &'a [u8])>,
}

#[derive(Clone, Copy, Default)]
struct Section<'a> {
    name: &'a str,
    kind: u32,
    flags: u32,
    address: usize,
    contents: &'a [u8],
}

/// A table of strings, each of which ends in a null byte.
struct Strings(Vec<u8>);

impl Strings {
    fn add(&mut self, text: &str) -> U32<NativeEndian> {
        let offset = self.0.len() as u32;
        self.0.extend(text.bytes().chain([0]));
        U32::new(ENDIAN, offset)
    }
}

fn word(number: usize) -> U64<NativeEndian> {
    U64::new(ENDIAN, number as u64)
}

fn half(number: usize) -> U16<NativeEndian> {
    U16::new(ENDIAN, number as u16)
}

impl SymbolFile<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut strings = Strings(vec![0]);
        let symbols = self.symbols(&mut strings);
        let (code, tables) = (&self.image[..self.unwind_tables.start], &self.image[self.unwind_tables.clone()]);
        let loaded = |name, flags, contents: &'_ [u8]| (name, SHT_PROGBITS, flags, contents.as_ptr() as usize);
        let section = |(name, kind, flags, address), contents| Section { name, kind, flags, address, contents };
        let mut sections = vec![
            Section::default(),
            section(loaded(".text", SHF_ALLOC | SHF_EXECINSTR, code), code),
            section(loaded(".eh_frame", SHF_ALLOC, tables), tables),
            section((".strtab", SHT_STRTAB, 0, 0), &[]),
            section((".symtab", SHT_SYMTAB, 0, 0), bytes_of_slice(&symbols)),
        ];
        let debug_sections = self.debug_sections.iter();
        sections.extend(debug_sections.map(|&(name, contents)| section((name, SHT_PROGBITS, 0, 0), contents)));
        let names: Vec<_> = sections.iter().map(|section| strings.add(section.name)).collect();
        sections[usize::from(STRING_SECTION)].contents = &strings.0;

        let headers_size = size_of::<FileHeader64<NativeEndian>>() + size_of::<ProgramHeader64<NativeEndian>>();
        let mut file = vec![0; headers_size];
        let mut table = Vec::new();
        for (section, name) in sections.iter().zip(names) {
            // The code and its tables are one segment, so nothing comes between them.
            if section.flags != SHF_ALLOC {
                file.resize(file.len().next_multiple_of(ALIGN), 0);
            }
            table.push(section.header(name, file.len()));
            file.extend(section.contents);
        }
        file.resize(file.len().next_multiple_of(ALIGN), 0);
        let header = file_header(file.len(), table.len());
        let segment = self.segment(table[usize::from(CODE_SECTION)].sh_offset);
        file[..headers_size].copy_from_slice(&[bytes_of(&header), bytes_of(&segment)].concat());
        file.extend(bytes_of_slice(&table));
        file
    }

    fn symbols(&self, strings: &mut Strings) -> Vec<Sym64<NativeEndian>> {
        let symbol = |(name, range): &(&str, Range<usize>)| Sym64 {
            st_name: strings.add(name),
            st_info: STB_GLOBAL << 4 | STT_FUNC,
            st_other: STV_DEFAULT,
            st_shndx: U16::new(ENDIAN, CODE_SECTION),
            st_value: word(self.image.as_ptr() as usize + range.start),
            st_size: word(range.len()),
        };
        std::iter::once(Sym64::default()).chain(self.functions.iter().map(symbol)).collect()
    }

    fn segment(&self, offset: U64<NativeEndian>) -> ProgramHeader64<NativeEndian> {
        let address = word(self.image.as_ptr() as usize);
        ProgramHeader64 {
            p_type: U32::new(ENDIAN, PT_LOAD),
            p_flags: U32::new(ENDIAN, PF_R | PF_X),
            p_offset: offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: word(self.unwind_tables.end),
            p_memsz: word(self.unwind_tables.end),
            p_align: word(ALIGN),
        }
    }
}

impl Section<'_> {
    fn header(&self, name: U32<NativeEndian>, offset: usize) -> SectionHeader64<NativeEndian> {
        let is_symbols = self.kind == SHT_SYMTAB;
        SectionHeader64 {
            sh_name: name,
            sh_type: U32::new(ENDIAN, self.kind),
            sh_flags: U64::new(ENDIAN, self.flags.into()),
            sh_addr: word(self.address),
            sh_offset: word(if self.kind == SHT_NULL { 0 } else { offset }),
            sh_size: word(self.contents.len()),
            sh_link: U32::new(ENDIAN, if is_symbols { STRING_SECTION.into() } else { 0 }),
            // The number of local symbols, which is only the null one.
            sh_info: U32::new(ENDIAN, is_symbols.into()),
            sh_addralign: word(1),
            sh_entsize: word(if is_symbols { size_of::<Sym64<NativeEndian>>() } else { 0 }),
        }
    }
}

fn file_header(section_table: usize, section_count: usize) -> FileHeader64<NativeEndian> {
    let size = size_of::<FileHeader64<NativeEndian>>();
    FileHeader64 {
        e_ident: Ident {
            magic: ELFMAG,
            class: ELFCLASS64,
            data: ELFDATA2LSB,
            version: EV_CURRENT,
            os_abi: ELFOSABI_SYSV,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(ENDIAN, ET_DYN),
        e_machine: U16::new(ENDIAN, MACHINE),
        e_version: U32::new(ENDIAN, EV_CURRENT.into()),
        e_entry: word(0),
        e_phoff: word(size),
        e_shoff: word(section_table),
        e_flags: U32::new(ENDIAN, 0),
        e_ehsize: half(size),
        e_phentsize: half(size_of::<ProgramHeader64<NativeEndian>>()),
        e_phnum: half(1),
        e_shentsize: half(size_of::<SectionHeader64<NativeEndian>>()),
        e_shnum: half(section_count),
        e_shstrndx: U16::new(ENDIAN, STRING_SECTION),
    }
}
