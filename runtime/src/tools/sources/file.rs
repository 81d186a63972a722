//! One of the texts that a program was compiled from, and the files in which a user finds its lines.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clift_frontend::place::{Origin, SourceFile, given_name};

use super::search::Search;
use super::text::{Quote, Text};
use super::{saved, tree};

/// Lines that `#line` skips are filled in up to this number, so that a saved copy has the directive's numbers.
const MOST_PADDED: u32 = 1 << 20;

/// What a program's build knew.
pub struct Build {
    /// Where relative names start. It is known only if the program has such names.
    pub folder: Option<PathBuf>,
    pub time: Instant,
}

/// A place that can be opened.
pub struct Found {
    pub path: PathBuf,
    pub line: u32,
    pub quote: Quote,
}

pub struct File {
    pub source: SourceFile,
    joined: OnceLock<Joined>,
    on_disk: OnceLock<Option<(PathBuf, Text)>>,
    search: OnceLock<Search>,
    /// A copy of the code, and one of the whole text.
    saved: [OnceLock<Option<PathBuf>>; 2],
}

/// The pieces of a file as one text.
struct Joined {
    text: Arc<Text>,
    /// The number of each piece's first line, for the compiler and in the text.
    starts: Vec<(u32, u32)>,
}

impl Joined {
    fn new(source: &SourceFile) -> Self {
        let (mut bytes, mut starts, mut next_line) = (Vec::new(), Vec::new(), 1);
        for (index, piece) in source.pieces.iter().enumerate() {
            let padding = if piece.first_line <= MOST_PADDED { piece.first_line.saturating_sub(next_line) } else { 0 };
            bytes.resize(bytes.len() + padding as usize, b'\n');
            next_line += padding;
            starts.push((piece.first_line, next_line));
            if index + 1 == source.pieces.len() {
                bytes.extend(&piece.text);
            } else if !piece.text.trim_ascii_end().is_empty() {
                let lines = Text::new(piece.text.trim_ascii_end().into());
                next_line += lines.line_count();
                bytes.extend(lines.bytes.into_iter().chain([b'\n']));
            }
        }
        Self { text: Arc::new(Text::new(bytes)), starts }
    }

    fn line(&self, compilers_line: u32) -> Option<u32> {
        let &(first, own) = self.starts[..self.starts.partition_point(|it| it.0 <= compilers_line)].last()?;
        own.checked_add(compilers_line - first).filter(|&line| self.text.span(line).is_some())
    }
}

impl File {
    pub fn new(source: SourceFile) -> Self {
        Self {
            source,
            joined: OnceLock::new(),
            on_disk: OnceLock::new(),
            search: OnceLock::new(),
            saved: Default::default(),
        }
    }

    fn joined(&self) -> &Joined {
        self.joined.get_or_init(|| Joined::new(&self.source))
    }

    pub fn text(&self) -> &[u8] {
        &self.joined().text.bytes
    }

    /// A line as the compiler saw it.
    pub fn quote(&self, line: u32, column: u32) -> Quote {
        self.joined().text.quote(self.joined().line(line).unwrap_or(0), column)
    }

    pub fn find(&self, line: u32, column: u32, build: &Build) -> Option<Found> {
        self.find_by_name(line, column, build).or_else(|| {
            let line = self.joined().line(line).filter(|_| !self.text().is_empty())?;
            self.find_by_contents(line, column, build).or_else(|| self.find_in_copy(line, column))
        })
    }

    fn find_by_name(&self, line: u32, column: u32, build: &Build) -> Option<Found> {
        let (path, on_disk) = self.on_disk.get_or_init(|| self.open(build)).as_ref()?;
        let real = on_disk.line(line)?;
        let compiled = self.joined().line(line).and_then(|line| self.joined().text.line(line));
        let quote = match compiled.filter(|compiled| !compiled.is_empty() && *compiled != real) {
            None => on_disk.quote(line, column),
            // A directive may name the template that a line was made from, but a header that differs has been edited.
            Some(_) if self.source.origin == Origin::Named => self.quote(line, column),
            Some(_) => return None,
        };
        Some(Found { path: path.clone(), line, quote })
    }

    fn open(&self, build: &Build) -> Option<(PathBuf, Text)> {
        let roots = match self.source.origin {
            Origin::Given => return None,
            Origin::Included => Vec::new(),
            Origin::Named => tree::roots(),
        };
        let name = Path::new(given_name(&self.source.name));
        let paths = build.folder.iter().chain(&roots).map(|folder| folder.join(name));
        let mut paths = name.is_absolute().then(|| name.to_owned()).into_iter().chain(paths);
        let (path, text) = paths.find_map(|path| Some((path.canonicalize().ok()?, Text::read(&path)?)))?;
        let is_other = self.source.origin == Origin::Included && text.bytes != self.text();
        (!is_other).then_some((path, text))
    }

    fn find_by_contents(&self, line: u32, column: u32, build: &Build) -> Option<Found> {
        let text = &self.joined().text;
        let directive_name = (self.source.origin == Origin::Named).then(|| given_name(&self.source.name));
        let search = self.search.get_or_init(|| Search::new(text.clone(), build.time, directive_name));
        let span = text.span(line)?;
        let offset = (span.start + column.saturating_sub(1) as usize).min(span.clone().last()?);
        let (file, offset) = search.find(offset)?;
        let line = file.text.line_of(offset);
        let column = if column == 0 { 0 } else { (offset - file.text.span_around(offset).start) as u32 + 1 };
        Some(Found { path: file.path.clone(), line, quote: file.text.quote(line, column) })
    }

    fn find_in_copy(&self, line: u32, column: u32) -> Option<Found> {
        // Hosts append a constant with a random name to defeat drivers' caches. That must not give each build its own copy.
        let text = &self.joined().text;
        let has_code = |&line: &u32| text.line(line).is_some_and(|it| it.iter().any(|byte| b"(){}#".contains(byte)));
        let code_end = (line..=text.line_count()).rfind(has_code).and_then(|last| text.span(last)).map(|span| span.end);
        let save = || saved::save(given_name(&self.source.name), &text.bytes[..code_end.unwrap_or(text.bytes.len())]);
        let path = self.saved[usize::from(code_end.is_none())].get_or_init(save).clone()?;
        Some(Found { path, line, quote: text.quote(line, column) })
    }
}
