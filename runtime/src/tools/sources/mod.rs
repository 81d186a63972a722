//! Turns places in the text that a host gave into places that its user can open.
//!
//! A line is looked for under its file's name if it has one, and then by its contents under the source roots. If that
//! fails too, its text is saved. Nothing is read or written until a place is asked for. `docs/sources.md` has the rules.

mod align;
mod file;
mod index;
mod saved;
mod search;
mod text;
mod tokens;
mod tree;
mod units;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clift_frontend::place::{Call, Origin, Place, SourceFile, given_name};
use clift_report::{Frame, Site};
use file::{Build, File, Found};
use text::Quote;

use crate::threads::watchdog;

/// The sources of one built program. Their files go by the compiler's names, as in a [`Place`] or in the kernel IR.
pub struct Sources {
    files: HashMap<String, File>,
    build: Build,
}

/// A line of a file that can be opened.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// It is absolute.
    pub path: PathBuf,
    pub line: u32,
}

impl Sources {
    /// `names` are those of the kernel IR's files. The program may lack the text of some.
    pub(crate) fn new<'a>(texts: Vec<SourceFile>, names: impl Iterator<Item = &'a String>) -> Arc<Self> {
        let mut files: HashMap<_, _> = texts.into_iter().map(|file| (file.name.clone(), File::new(file))).collect();
        for name in names {
            let without_text =
                || File::new(SourceFile { name: name.clone(), origin: Origin::Named, pieces: Vec::new() });
            files.entry(name.clone()).or_insert_with(without_text);
        }
        let is_relative =
            |file: &File| file.source.origin != Origin::Given && Path::new(&file.source.name).is_relative();
        let folder = files.values().any(is_relative).then(std::env::current_dir).and_then(Result::ok);
        Arc::new(Self { files, build: Build { folder, time: Instant::now() } })
    }

    /// Where the first token of one of the compiler's lines is. Lines of one text may lie in several files.
    ///
    /// There is no such place for the compiler's own prelude, for a binary without text, or if a text is in no file and
    /// cannot be saved. The first call in a process searches the source roots.
    pub fn locate(&self, file: &str, line: u32) -> Option<Location> {
        self.find(file, line, 0).map(|Found { path, line, .. }| Location { path, line })
    }

    /// A file's text as the compiler saw it. Lines that a `#line` skipped are empty.
    pub fn text(&self, file: &str) -> Option<&[u8]> {
        self.files.get(file).map(File::text).filter(|text| !text.is_empty())
    }

    /// A place as reports give it. One that cannot be opened keeps the compiler's name and number.
    pub fn site(&self, place: &Place) -> Site {
        let frame = |call: &Call| Frame {
            name: call.name.clone(),
            is_macro: call.is_macro,
            ..self.frame(&call.file, call.line, call.column)
        };
        let Frame { file, line, column, source, .. } = self.frame(&place.file, place.line, place.column);
        Site { file, line, column, source, stack: place.stack.iter().map(frame).collect(), ..Site::default() }
    }

    fn find(&self, file: &str, line: u32, column: u32) -> Option<Found> {
        let file = self.files.get(file).filter(|_| line != 0)?;
        // A report is made while its kernel runs, and a long search must not make that kernel time out.
        watchdog::off_the_clock(|| file.find(line, column, &self.build))
    }

    fn frame(&self, file: &str, line: u32, column: u32) -> Frame {
        if line == 0 {
            return Frame::default();
        }
        let Found { path, line, quote } = self.find(file, line, column).unwrap_or_else(|| {
            let quote = self.files.get(file).map(|file| file.quote(line, column));
            Found { path: given_name(file).into(), line, quote: quote.unwrap_or(Quote { column, ..Quote::default() }) }
        });
        Frame {
            file: Some(path.to_string_lossy().into()),
            line: Some(line),
            column: (quote.column != 0).then_some(quote.column),
            source: quote.text,
            ..Frame::default()
        }
    }
}
