//! The processes that this one descends from.

use std::fs::File;
use std::io::Read;

use super::files::reading_proc;
use super::processes;

pub struct Ancestor {
    pub id: u32,
    pub name: String,
    parent: u32,
}

impl Ancestor {
    /// `entry` is an id, or `self`.
    fn read(entry: &str) -> Option<Self> {
        // The line starts "ID (NAME) STATE PARENT", and only the name may hold a bracket.
        let mut start = [0; 128];
        let length = reading_proc(|| File::open(format!("/proc/{entry}/stat"))).ok()?.read(&mut start).ok()?;
        let line = String::from_utf8_lossy(&start[..length]);
        let (id, rest) = line.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let parent = rest.split(' ').nth(1)?;
        Some(Self { id: id.parse().ok()?, name: name.to_owned(), parent: parent.parse().ok()? })
    }

    pub fn thread_names(&self) -> Vec<String> {
        processes::thread_names(self.id)
    }
}

/// The visible ancestors of the process with this id, or else of this process. The parent comes first.
pub fn ancestors(id: Option<u32>) -> impl Iterator<Item = Ancestor> {
    let entry = id.map_or("self".to_owned(), |id| id.to_string());
    std::iter::successors(Ancestor::read(&entry), |child| Ancestor::read(&child.parent.to_string())).skip(1)
}
