//! The text that a module keeps of its source. `docs/binaries.md` describes the table.

use std::ffi::CStr;

use clift_frontend::place::{Origin, Piece, SOURCE_NAME, SourceFile, given_name, repeated_name};
use rustc_hash::FxHashMap;

use crate::llvm::Module;

const TABLE: &CStr = c"clift.sources";
const ORIGINS: [(Origin, &[u8]); 3] =
    [(Origin::Given, b"given"), (Origin::Included, b"included"), (Origin::Named, b"named")];

pub fn add(module: &Module, name: &[u8], origin: Origin, first_line: u32, text: &[u8]) {
    let word = ORIGINS.iter().find(|(it, _)| *it == origin).map_or(&[][..], |(_, word)| word);
    module.add_row(TABLE, &[name, word, first_line.to_string().as_bytes(), text]);
}

/// Removes the table, and gives what it had.
pub fn take(module: &Module) -> Vec<SourceFile> {
    let mut files: Vec<SourceFile> = Vec::new();
    for row in module.table(TABLE) {
        let [name, word, first_line, text] = row[..] else { continue };
        let Some(&(origin, _)) = ORIGINS.iter().find(|(_, it)| *it == word) else { continue };
        let Ok(first_line) = String::from_utf8_lossy(first_line).parse() else { continue };
        let (name, piece) = (String::from_utf8_lossy(name), Piece { first_line, text: text.to_vec() });
        match files.last_mut() {
            Some(file) if file.name == name => file.pieces.push(piece),
            _ => files.push(SourceFile { name: name.into(), origin, pieces: vec![piece] }),
        }
    }
    module.remove_table(TABLE);
    files
}

/// Readies modules for linking. Where they use one name for different texts, the later ones get other names. Gives
/// each module's new names by its old ones.
pub fn make_names_unique(modules: &[Module]) -> Vec<FxHashMap<String, String>> {
    let mut renamed = vec![FxHashMap::default(); modules.len()];
    let mut taken = FxHashMap::<String, Vec<Piece>>::default();
    for (module, renamed) in modules.iter().zip(&mut renamed) {
        let mut files = take(module);
        // The lines of a binary that has no text must not pass for those of another.
        if files.is_empty() {
            files.push(SourceFile { name: SOURCE_NAME.into(), origin: Origin::Given, pieces: Vec::new() });
        }
        for file in &files {
            let is_free = |name: &String| match taken.get(name) {
                Some(pieces) => *pieces == file.pieces,
                None => *name == file.name || files.iter().all(|other| other.name != *name),
            };
            let repeats = (2..).map(|number| repeated_name(given_name(&file.name), number));
            let name = [file.name.clone()].into_iter().chain(repeats).find(is_free).expect("numbers do not run out");
            if name != file.name {
                module.rename_file(&file.name, &name);
                renamed.insert(file.name.clone(), name.clone());
            }
            taken.entry(name).or_insert_with_key(|name| {
                let text = if file.pieces.is_empty() { &[Piece::default()][..] } else { &file.pieces };
                text.iter().for_each(|piece| add(module, name.as_bytes(), file.origin, piece.first_line, &piece.text));
                file.pieces.clone()
            });
        }
    }
    renamed
}
