//! Copies the files that a source included into its capture, so that it builds on another machine.
//!
//! The copies keep their places relative to each other, under one folder that stands for their common ancestor. So
//! every relative `#include` finds what it found before. An absolute name is replaced by that of the copy.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use clift_capture::{Source, StoredFile};
use clift_frontend::protocol::{Dependency, Found};
use clift_system::files::as_path;

use super::Capturable;

const COPIES: &str = "included";
/// Archives and version control drop an empty folder, so it gets a file of this name.
const PLACEHOLDER: &str = "empty";

pub fn utf8(bytes: &[u8]) -> Capturable<String> {
    String::from_utf8(bytes.into()).map_err(|_| format!("`{}` is not UTF-8", String::from_utf8_lossy(bytes)))
}

/// Sets the source's folders and included files. `include_folders` are the values of its `-I` options.
pub fn copy_into(source: &mut Source, include_folders: &[Vec<u8>], dependencies: &[Dependency]) -> Capturable<()> {
    let found: Vec<_> = dependencies.iter().filter(|it| matches!(it.found, Found::File(_))).collect();
    if found.is_empty() {
        return Ok(());
    }
    let names: Vec<&Path> = found.iter().map(|dependency| as_path(&dependency.path)).collect();
    let uses_working_folder = names.iter().any(|name| name.is_relative());
    let working_folder = env::current_dir().unwrap_or_else(|_| "/".into());
    let leads_to_a_file =
        |folder: &&Path| names.iter().any(|it| working_folder.join(it).starts_with(working_folder.join(folder)));
    let searched: Vec<&Path> = include_folders.iter().map(|folder| as_path(folder)).filter(leads_to_a_file).collect();
    let in_macros =
        source.options.iter().filter_map(|option| path_in_macro(option)).map(Path::new).filter(leads_to_a_file);
    let in_macros: Vec<PathBuf> = in_macros.map(Path::to_owned).collect();

    let mut tree = Tree { working_folder: &working_folder, folders: Vec::new() };
    names.iter().for_each(|name| tree.add(name.parent().unwrap_or(name)));
    searched.iter().for_each(|folder| tree.add(folder));
    in_macros.iter().filter(|path| !names.contains(&path.as_path())).for_each(|folder| tree.add(folder));
    if uses_working_folder {
        tree.add(Path::new(""));
        source.working_folder = Some(tree.copy_of(Path::new(""))?);
    }
    source.include_folders = searched.iter().map(|folder| tree.copy_of(folder)).collect::<Capturable<_>>()?;

    let mut copies = BTreeMap::new();
    let mut absolute_names = BTreeMap::new();
    for (name, dependency) in names.iter().zip(found) {
        let bytes = fs::read(name).ok().filter(|bytes| Found::file(bytes) == dependency.found);
        let bytes = bytes.ok_or_else(|| format!("{} changed while the program was being built", name.display()))?;
        copies.insert(tree.copy_of(name)?, bytes);
        if name.is_absolute() {
            absolute_names.insert(&dependency.path[..], tree.copy_of(name)?);
        }
    }
    for folder in &tree.folders {
        let folder = tree.copy_of(folder)?;
        if !copies.keys().any(|path| Path::new(path).starts_with(&folder)) {
            copies.insert(format!("{folder}/{PLACEHOLDER}"), Vec::new());
        }
    }
    source.included = copies.into_iter().map(|(path, bytes)| StoredFile::new(path, bytes)).collect();

    let mut has_renamed = false;
    let headers = source.headers.iter_mut().map(|header| &mut header.file);
    for file in source.included.iter_mut().chain(headers).chain([&mut source.file]) {
        has_renamed |= rename_in(&mut file.bytes, &absolute_names);
    }
    for option in &mut source.options {
        if let Some(path) = path_in_macro(option).filter(|path| in_macros.iter().any(|it| it == Path::new(path))) {
            *option = option.replacen(path, &tree.copy_of(Path::new(path))?, 1);
            has_renamed = true;
        }
    }
    // The new names start from the program's own folder.
    source.include_folders.extend(has_renamed.then(String::new));
    Ok(())
}

/// The absolute path that a `-D` option gives a macro, from which a source may compute the names that it includes.
fn path_in_macro(option: &str) -> Option<&str> {
    let (_, value) = option.strip_prefix("-D")?.split_once('=')?;
    Some(value.trim_matches(['"', '<', '>'])).filter(|path| path.starts_with('/') && path.len() > 1)
}

/// Replaces each of these names where it stands in quotes or angle brackets. Says whether there was one.
fn rename_in(text: &mut Vec<u8>, new_names: &BTreeMap<&[u8], String>) -> bool {
    let mut renamed = Vec::with_capacity(text.len());
    for piece in text.split_inclusive(|byte| b"\"<>".contains(byte)) {
        let (name, end) = piece.split_at(piece.len() - 1);
        let is_enclosed = matches!((renamed.last(), end), (Some(b'"'), b"\"") | (Some(b'<'), b">"));
        renamed.extend(new_names.get(name).filter(|_| is_enclosed).map_or(name, String::as_bytes));
        renamed.extend(end);
    }
    std::mem::replace(text, renamed) != *text
}

/// The folders that the copies need.
struct Tree<'a> {
    working_folder: &'a Path,
    /// Absolute, and with no `..` in them.
    folders: Vec<PathBuf>,
}

impl Tree<'_> {
    /// Gives where a path ends, and before that the folders on both sides of each `..`.
    fn walk(&self, path: &Path) -> Vec<PathBuf> {
        let mut turns = Vec::new();
        let mut here = PathBuf::new();
        for part in self.working_folder.join(path).components() {
            if part == Component::ParentDir {
                turns.push(here.clone());
                here.pop();
                turns.push(here.clone());
            } else {
                here.push(part);
            }
        }
        turns.push(here);
        turns
    }

    fn add(&mut self, folder: &Path) {
        self.folders.extend(self.walk(folder));
        self.folders.sort();
        self.folders.dedup();
    }

    /// The place in the capture of a folder that has been added, or of a file in one.
    fn copy_of(&self, path: &Path) -> Capturable<String> {
        let is_common = |ancestor: &&Path| self.folders.iter().all(|folder| folder.starts_with(ancestor));
        let depth = self.folders[0].ancestors().find(is_common).map_or(0, |root| root.iter().count());
        let mut copy = PathBuf::from(COPIES);
        copy.extend(self.walk(path).pop().unwrap_or_default().iter().skip(depth));
        utf8(copy.as_os_str().as_encoded_bytes())
    }
}
