//! What the preprocessor knew of the lines in clang's mapping. `input/clang/coverage.h` leaves it in two tables.

use std::collections::BTreeMap;
use std::ffi::CStr;

use clift_frontend::coverage::{CoverageMap, Spot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::Module;

const LINE_NUMBERS: &CStr = c"clift.line_numbers";
const RESUMED_LINES: &CStr = c"clift.resumed_lines";

/// The notes of each file, by the name that the mapping has for it.
pub struct LineNotes(FxHashMap<String, FileNotes>);

#[derive(Default)]
struct FileNotes {
    /// From each of these lines on, the rest of the program uses this file of the map and this number, as `#line` says.
    numbers: BTreeMap<u32, (u32, u32)>,
    /// The lines at which code goes on after text that the preprocessor skipped.
    resumed: FxHashSet<u32>,
}

impl LineNotes {
    /// Removes the module's tables, and adds the names that they have to the map's files.
    pub fn take(module: &Module, map: &mut CoverageMap) -> Self {
        let mut files = FxHashMap::<String, FileNotes>::default();
        let mut indices = FxHashMap::default();
        let text = |cell: &[u8]| String::from_utf8_lossy(cell).into_owned();
        for row in module.table(LINE_NUMBERS) {
            let [file, line, new_file, new_line] = row[..] else { continue };
            let (Ok(line), Ok(new_line)) = (text(line).parse(), text(new_line).parse()) else { continue };
            let new_file = *indices.entry(new_file).or_insert_with(|| {
                map.files.push(text(new_file));
                map.files.len() as u32 - 1
            });
            files.entry(text(file)).or_default().numbers.entry(line).or_insert((new_file, new_line));
        }
        for row in module.table(RESUMED_LINES) {
            let [file, line] = row[..] else { continue };
            files.entry(text(file)).or_default().resumed.extend(text(line).parse::<u32>());
        }
        [LINE_NUMBERS, RESUMED_LINES].into_iter().for_each(|table| module.remove_table(table));
        Self(files)
    }

    pub fn spot(&self, file: &str, [line, column]: [u32; 2]) -> Option<Spot> {
        let (first, &(file, new_first)) = self.0.get(file)?.numbers.range(..=line).next_back()?;
        Some(Spot { file, line: new_first.checked_add(line - first)?, column })
    }

    /// Where skipped text really ends. Clang lets it reach into the line after a true `#elif`, which would hide that line.
    pub fn end_of_skip(&self, file: &str, start: [u32; 2], [line, column]: [u32; 2]) -> [u32; 2] {
        let is_resumed = start[0] < line && self.0.get(file).is_some_and(|notes| notes.resumed.contains(&line));
        if is_resumed { [line - 1, u32::MAX] } else { [line, column] }
    }
}
