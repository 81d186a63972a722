//! Keeps the product's source in order: imports run one way, and one crate speaks to the operating system.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use imports::{Crate, ModulePath};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folders of all crates but this one, which only tests the others.
fn product_crates() -> Vec<PathBuf> {
    let manifest = fs::read_to_string(workspace().join("Cargo.toml")).unwrap();
    let members = manifest.split_once("members = [").unwrap().1.split_once(']').unwrap().0;
    let names = members.split('"').skip(1).step_by(2).filter(|&name| name != "conformance");
    names.map(|name| workspace().join(name)).collect()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// What each part of a folder imports from its other parts. The folder's own file is a part too.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn graphs(source: &Crate) -> BTreeMap<ModulePath, Graph> {
    let mut graphs = BTreeMap::<ModulePath, Graph>::new();
    for (from, to) in source.imports().into_iter().filter(|(from, to)| from != to) {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let part = |module: &ModulePath| module.get(shared).cloned().unwrap_or("self".into());
        graphs.entry(from[..shared].to_vec()).or_default().entry(part(&from)).or_default().insert(part(&to));
    }
    graphs
}

/// What is left after taking away, again and again, the parts that import nothing that is left or that nothing imports.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.retain(|part, _| before.values().any(|imported| imported.contains(part)));
        graph.values_mut().for_each(|imported| imported.retain(|part| before.contains_key(part)));
        graph.retain(|_, imported| !imported.is_empty());
        if graph == before {
            return graph;
        }
    }
}

/// Files that truly refer to each other share a folder that has no subfolders. Everywhere else there is no cycle.
fn violations(source: &Crate) -> Vec<String> {
    let layered = graphs(source).into_iter().filter(|(folder, _)| folder.is_empty() || source.has_subfolders(folder));
    let with_cycles = layered.map(|(folder, graph)| (folder, cycles(graph))).filter(|(_, left)| !left.is_empty());
    with_cycles.map(|(folder, left)| format!("/{}: {left:?}", folder.join("/"))).collect()
}

#[test]
fn imports_run_one_way_inside_every_crate() {
    let mut found = Vec::new();
    for folder in product_crates() {
        let root = folder.join("src");
        let read = |path: PathBuf| (path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap());
        let source = Crate::new(rust_files(&root).into_iter().map(read));
        found.extend(violations(&source).iter().map(|cycle| format!("{}{cycle}", root.display())));
    }
    assert!(found.is_empty(), "these parts import each other:\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_through_groups_re_exports_and_plain_paths() {
    let violations_with = |upper: &str| {
        let files = [
            ("lib.rs", "mod low; mod high; pub use high::Top;"),
            ("high/mod.rs", "mod a; mod b; pub use a::Top;"),
            ("high/a.rs", "use super::{b::B, super::low::Base}; pub struct Top;"),
            ("high/b.rs", "use super::Top; pub struct B;"),
            ("low.rs", upper),
        ];
        violations(&Crate::new(files.map(|(path, text)| (path.into(), text.into()))))
    };
    assert_eq!(violations_with("pub struct Base; #[cfg(test)] mod tests { use crate::Top; }"), [""; 0]);
    for upward in ["use crate::{Top};", "fn f(_: crate::high::b::B) {}", "use crate::*;"] {
        assert_eq!(violations_with(upward), [r#"/: {"high": {"low"}, "low": {"high"}}"#], "{upward}");
    }
}

#[test]
fn only_the_system_crate_names_the_operating_system() {
    const NAMES: [&str; 7] = ["libc::", "use libc", "os::unix", "os::linux", "os::fd", "/proc/", "/sys/"];
    let mut found = Vec::new();
    for folder in product_crates().iter().filter(|folder| !folder.ends_with("system")) {
        for path in rust_files(folder) {
            let text = fs::read_to_string(&path).unwrap();
            found.extend(
                NAMES.iter().filter(|name| text.contains(**name)).map(|name| format!("{}: {name}", path.display())),
            );
        }
    }
    assert!(found.is_empty(), "these belong in the crate `system`:\n{}", found.join("\n"));
}
