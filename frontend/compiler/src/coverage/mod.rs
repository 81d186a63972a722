//! Reads a program so that its code counts how often each line, branch and function runs.
//!
//! Clang places the counters and maps them to the source, as it does for `llvm-cov`. It can do that only for source text,
//! so a binary is compiled again from its [recipe].

mod line_notes;
mod lines;
mod map;
#[allow(unsafe_code)]
mod take;

use std::slice;

use clift_frontend::CompileTarget;
use clift_frontend::checks::CheckLevel;
use clift_frontend::coverage::{CoverageMap, Uncovered};
use clift_frontend::protocol::ByteBuf;
use line_notes::LineNotes;
pub use take::bitcode_without_counts;

use crate::error::{CompileError, Result};
use crate::input::clang::{Source, SourceRecord};
use crate::input::objects;
use crate::llvm::{Context, Module, Value};
use crate::names::source_name;
use crate::passes::linkage;
use crate::recompile::compile_again;
use crate::source_files;

const COUNTERS: &[&str] = &["-fprofile-instrument=clang"];
const MAPPING: &[&str] = &["-fcoverage-mapping", "-fcoverage-compilation-dir=."];

/// A source as clang has instrumented it.
struct Instrumented<'c> {
    code: Module<'c>,
    /// A second module of the same source, unless the first has the mapping itself.
    mapped: Option<Module<'c>>,
}

impl<'c> Instrumented<'c> {
    /// Gives nothing if there were errors, which the record's log then has.
    fn compile(context: &'c Context, source: &Source, record: &mut SourceRecord) -> Option<Self> {
        let compile = |flags: &[&[&str]], target: &CompileTarget, record: &mut SourceRecord| {
            let mut options = source.options.clone();
            options.clang_arguments.extend(flags.concat().into_iter().map(Vec::from));
            // Functions that no kernel reaches belong in the result too.
            Source { options: &options, target, max_helper_bytes: usize::MAX, ..*source }.compile(context, record)
        };
        if source.target.checks == CheckLevel::Off {
            return Some(Self { code: compile(&[COUNTERS, MAPPING], source.target, record)?, mapped: None });
        }
        // A checked build moves expressions to other places to learn which macros they came from, which would spoil the
        // mapping. The counters are the same without it.
        let code = compile(&[COUNTERS], source.target, record)?;
        let log_length = record.log.len();
        let unchecked = CompileTarget { checks: CheckLevel::Off, ..source.target.clone() };
        let mapped = compile(&[COUNTERS, MAPPING], &unchecked, record)?;
        record.log.truncate(log_length);
        Some(Self { code, mapped: Some(mapped) })
    }

    fn add_to(self, map: &mut CoverageMap) -> Result<Module<'c>> {
        let mapped = self.mapped.as_ref().unwrap_or(&self.code);
        let records = take::take_records(&self.code, mapped, &mut map.counters)?;
        let notes = LineNotes::take(mapped, map);
        map::add_records(map, &records, &notes);
        Ok(self.code)
    }
}

pub fn compile<'c>(
    context: &'c Context,
    source: &Source,
    record: &mut SourceRecord,
    map: &mut CoverageMap,
) -> Result<Module<'c>> {
    Instrumented::compile(context, source, record).ok_or_else(CompileError::already_logged)?.add_to(map)
}

/// Passes on a module that was given in another language. If coverage is measured, the map names it.
pub fn without_source<'c>(module: Module<'c>, language: &str, map: Option<&mut CoverageMap>) -> Module<'c> {
    if let Some(map) = map {
        leave_out(&module, &format!("it was given as {language}, and only OpenCL C can be counted"), map);
    }
    module
}

/// Notes that a module has no counters.
fn leave_out(module: &Module, reason: &str, map: &mut CoverageMap) {
    let has_kernels = module.definitions().any(Value::is_kernel);
    let named = module.definitions().filter(|function| function.is_kernel() == has_kernels);
    let functions: Vec<_> = named.map(source_name).collect();
    if !functions.is_empty() {
        map.uncovered.push(Uncovered { functions, reason: reason.into() });
    }
}

/// Links binaries into an executable, with counters in each one that can be compiled again.
pub fn link<'c>(
    context: &'c Context,
    binaries: &'c [ByteBuf],
    target: &CompileTarget,
    record: &mut SourceRecord,
    map: &mut CoverageMap,
) -> Result<Module<'c>> {
    let mut modules = Vec::new();
    // For each module, where its files end in the map.
    let mut ends = Vec::new();
    for binary in binaries {
        let original = objects::link(context, slice::from_ref(binary), false)?;
        let compile = |source: &Source, record: &mut SourceRecord| Instrumented::compile(context, source, record);
        match compile_again(&original, target, record, compile, |source| &source.code) {
            Ok(sources) => {
                for (source, options) in sources {
                    let module = source.add_to(map)?;
                    linkage::make_linkable(&module, &options);
                    modules.push(module);
                    ends.push(map.files.len());
                }
            }
            Err(reason) => {
                leave_out(&original, &reason, map);
                modules.push(original);
                ends.push(map.files.len());
            }
        }
    }
    let mut start = 0;
    for (new_names, end) in source_files::make_names_unique(&modules).into_iter().zip(ends) {
        for name in &mut map.files[start..end] {
            new_names.get(name).into_iter().for_each(|new_name| name.clone_from(new_name));
        }
        start = end;
    }
    objects::join(modules)
}
