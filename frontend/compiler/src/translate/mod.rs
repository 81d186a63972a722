//! Translates optimized LLVM IR into kernel IR.
//!
//! The kernel IR has only scalars of a few types, so each LLVM value becomes a list of *parts*: the lanes of a vector,
//! the fields of an aggregate, the 64-bit limbs of an integer of unusual width. Undefined values become zero.

mod arithmetic;
mod atomic;
mod bits;
mod body;
mod call;
mod constant;
mod copy;
mod debug;
mod float;
mod integer;
mod intrinsic;
mod memory;
mod parts;
pub mod signature;
mod source_types;

use clift_ir::{self as ir, File, Func, Global};
use debug::ProgramScopes;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::llvm::{self, DataLayout};

/// How a function takes its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Convention {
    /// As `ir::Module` says of kernels.
    Kernel,
    /// Each part by itself.
    Call,
}

/// Translates kernels, and whatever they turn out to use.
pub struct Translation {
    layout: DataLayout,
    module: ir::Module,
    functions: FxHashMap<(llvm::Value, Convention), Func>,
    globals: FxHashMap<llvm::Value, Global>,
    files: FxHashMap<&'static [u8], File>,
    pending: Vec<(llvm::Value, Convention, Func)>,
    /// Present if the program is for a debugger.
    scopes: Option<ProgramScopes>,
}

impl Translation {
    pub fn new(layout: DataLayout, for_debugger: bool) -> Self {
        Self {
            layout,
            module: ir::Module::default(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            files: FxHashMap::default(),
            pending: Vec::new(),
            scopes: for_debugger.then(ProgramScopes::default),
        }
    }

    pub fn kernel(&mut self, kernel: llvm::Value) -> Func {
        self.function(kernel, Convention::Kernel)
    }

    pub fn finish(mut self) -> Result<ir::Module> {
        while let Some((source, convention, func)) = self.pending.pop() {
            self.module.functions[func] = body::translate(&mut self, source, convention)?;
        }
        self.module.debug = self.scopes.map(|scopes| scopes.finish(&self.globals));
        Ok(self.module)
    }

    fn function(&mut self, source: llvm::Value, convention: Convention) -> Func {
        *self.functions.entry((source, convention)).or_insert_with(|| {
            let func = self.module.functions.push(ir::Function::new("", Vec::new(), Vec::new()));
            self.pending.push((source, convention, func));
            func
        })
    }

    fn location(&mut self, instruction: llvm::Value) -> ir::Location {
        match instruction.line() {
            0 => ir::Location::default(),
            line => self.location_in(instruction.file(), line, instruction.column()),
        }
    }

    fn location_in(&mut self, name: &'static [u8], line: u32, column: u32) -> ir::Location {
        let file =
            self.files.entry(name).or_insert_with(|| self.module.files.push(String::from_utf8_lossy(name).into()));
        ir::Location { file: *file, line, column }
    }
}
