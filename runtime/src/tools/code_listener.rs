//! Hands each piece of a program's machine code to the tools that want it, with the names of the user's files.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use clift_codegen::{CodeDescription, CodeListener};
use clift_frontend::Debugging;
use clift_frontend::place::{SOURCE_NAME, given_name};

use super::sources::{Location, Sources};
use super::{debugger, jitdump};
use crate::{compiler, settings};

struct Announcer {
    sources: Arc<Sources>,
}

/// Gives nothing if no tool wants the code.
pub fn listener_for(sources: &Arc<Sources>) -> Option<Box<dyn CodeListener>> {
    let is_wanted = compiler::debugging() != Debugging::Off || settings::get().jitdump_dir.is_some();
    is_wanted.then(|| Box::new(Announcer { sources: sources.clone() }) as _)
}

impl CodeListener for Announcer {
    fn code_loaded(&self, code: &CodeDescription) -> Option<Box<dyn Any + Send + Sync>> {
        // Each line is asked for many times.
        let known = RefCell::new(HashMap::new());
        let locate = |file: &str, line: u32| match self.sources.locate(file, line) {
            Some(Location { path, line }) => (path.to_string_lossy().into(), line),
            // `#line` can give a file any name.
            None if file.is_empty() || file.contains('\0') => (SOURCE_NAME.into(), line),
            None => (given_name(file).into(), line),
        };
        let files = |file: &str, line| {
            known.borrow_mut().entry((file.to_owned(), line)).or_insert_with(|| locate(file, line)).clone()
        };
        jitdump::announce(code, &files);
        Some(Box::new(debugger::announce(code, &files)?))
    }
}
