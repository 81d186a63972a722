//! Writes a jitdump file, from which `perf inject --jit` learns of code that was made at run time.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use memmap2::{Mmap, MmapOptions};

use super::symbol_file::MACHINE;
use super::{clock, files};

const MAGIC: u32 = 0x4a69_5444;
const VERSION: u32 = 1;
const FILE_HEADER_SIZE: u32 = 40;
const RECORD_HEADER_SIZE: usize = 16;

#[derive(Clone, Copy)]
enum RecordKind {
    Code = 0,
    Lines = 2,
    Unwinding = 4,
}

/// One piece of code.
pub struct ProfiledCode<'a> {
    pub name: &'a str,
    /// The code, where it lies in memory. Its length is a multiple of eight.
    pub code: &'a [u8],
    /// `.eh_frame` and then `.eh_frame_hdr`, which follow the code in memory.
    pub unwind_tables: &'a [u8],
    pub unwind_index: &'a [u8],
    /// The offset at which each line's code starts, with its file and number, in ascending order.
    pub lines: Vec<(usize, String, u32)>,
}

pub struct JitDump {
    path: PathBuf,
    /// `perf record` notes executable mappings, and that is how it finds the file.
    _marker: Mmap,
    code_count: u64,
}

impl JitDump {
    /// Starts this process's file in a folder.
    pub fn create(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let path = folder.join(format!("jit-{}.dump", std::process::id()));
        // An earlier process may have had this id, and others may be able to plant a link in the folder.
        let _ = std::fs::remove_file(&path);
        let mut file = File::options().read(true).write(true).create_new(true).open(&path)?;
        let mut header = halves([MAGIC, VERSION, FILE_HEADER_SIZE, MACHINE.into(), 0, std::process::id()]);
        header.extend(words([clock::now(), 0]));
        files::without_write_signals(|| file.write_all(&header))?;
        // SAFETY: nothing reads the mapping.
        let marker = unsafe { MmapOptions::new().map_exec(&file) }?;
        Ok(Self { path, _marker: marker, code_count: 0 })
    }

    /// Call this before the code first runs.
    pub fn add(&mut self, code: &ProfiledCode) -> io::Result<()> {
        let address = code.code.as_ptr() as u64;
        let mut records = Vec::new();
        if let Some((_, last_file, last_line)) = code.lines.last() {
            // The table ends at its last entry, so one more at the code's end gives the last line its instructions.
            let end = (code.code.len(), last_file.clone(), *last_line);
            let mut lines = words([address, code.lines.len() as u64 + 1]);
            for (offset, file, line) in code.lines.iter().chain([&end]) {
                lines.extend(words([address + *offset as u64]));
                lines.extend(halves([*line, 0]));
                lines.extend(file.bytes().chain([0]));
            }
            records.extend(record(RecordKind::Lines, lines));
        }

        let unwinding_size = (code.unwind_tables.len() + code.unwind_index.len()) as u64;
        let sizes = words([unwinding_size, code.unwind_index.len() as u64, unwinding_size]);
        let mut unwinding = [&sizes, code.unwind_tables, code.unwind_index].concat();
        unwinding.resize(unwinding.len().next_multiple_of(8), 0);
        records.extend(record(RecordKind::Unwinding, unwinding));

        self.code_count += 1;
        // perf finds a process's mappings through its first thread, whose id is the process's.
        let mut load = halves([std::process::id(); 2]);
        load.extend(words([address, address, code.code.len() as u64, self.code_count]));
        load.extend(code.name.bytes().chain([0]));
        load.extend(code.code);
        records.extend(record(RecordKind::Code, load));
        files::append_without_following_links(&self.path, &records)
    }
}

fn record(kind: RecordKind, body: Vec<u8>) -> Vec<u8> {
    [halves([kind as u32, (RECORD_HEADER_SIZE + body.len()) as u32]), words([clock::now()]), body].concat()
}

fn halves<const N: usize>(numbers: [u32; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(u32::to_ne_bytes).collect()
}

fn words<const N: usize>(numbers: [u64; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(u64::to_ne_bytes).collect()
}
