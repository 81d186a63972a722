//! Translates SPIR-V into the LLVM IR that clang makes of the same program: it calls builtins by their mangled names.
//!
//! The IR is written as text. LLVM's parser and verifier then check every type and use, so the translator needs no
//! validator of its own and no `unsafe`, and each line remembers its instruction for the log.

mod arithmetic;
mod atomic;
mod composite;
mod constant;
mod convert;
mod declarations;
mod enqueue;
mod extended;
mod function;
mod group;
mod image;
mod instruction;
mod intel_sub_group;
mod kernel;
mod library;
mod lines;
mod memory;
mod pipe;
mod types;
mod value;
mod variable;

use std::collections::BTreeMap;

use clift_device::FeatureSet;
use clift_frontend::CompileOptions;
use clift_frontend::spirv::{self, opcode_name};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use self::declarations::Declarations;
pub use self::image::Image;
use self::instruction::{Id, Instruction};
use self::types::Type;
use self::value::TypedValue;
use crate::error::{self, CompileError};
use crate::llvm::{Context, Module, text};

/// The error says what is wrong with the instruction at hand.
type Result<T> = std::result::Result<T, String>;

/// Translates one class of instructions, given the result's type. It gives nothing for those of other classes.
type ClassTranslator<'a> = fn(&mut Translator<'a>, &Instruction, &Type) -> Result<Option<TypedValue>>;

/// One line of LLVM IR, and the offset of the instruction that it came from.
struct Line {
    text: String,
    origin: usize,
}

struct Translator<'a> {
    context: &'a Context,
    source: &'a spirv::Module,
    options: &'a CompileOptions,
    features: &'a FeatureSet,
    declared: Declarations<'a>,
    types: FxHashMap<Id, Type>,
    /// Constants and variables of the module.
    globals: FxHashMap<Id, TypedValue>,
    /// The globals that LLVM has no constant for. A function that uses one computes it on entry.
    deferred: FxHashMap<Id, Instruction<'a>>,
    functions: FxHashMap<Id, function::Prototype>,
    body: function::Body<'a>,
    debug: lines::Debug,
    /// The declarations of functions that are called, by symbol.
    imports: BTreeMap<String, String>,
    defined: FxHashSet<String>,
    lines: Vec<Line>,
    metadata_count: usize,
    /// The offset of the instruction at hand.
    origin: usize,
}

pub fn translate<'c>(
    context: &'c Context,
    source: &spirv::Module,
    options: &CompileOptions,
    features: &FeatureSet,
) -> error::Result<Module<'c>> {
    let (major, minor) = source.version();
    let newest = features.spirv_minor_version;
    if major != 1 || minor > newest {
        return Err(CompileError::new(format!(
            "the module is SPIR-V {major}.{minor}, and the device takes 1.0 to 1.{newest}"
        )));
    }
    let blame = |origin: usize, reason: &str| match source.frames().find(|frame| frame.offset == origin) {
        Some(frame) => CompileError::new(format!("{} at word {origin}: {reason}", opcode_name(frame.opcode))),
        None => CompileError::new(format!("the SPIR-V module is invalid: {reason}")),
    };
    let mut translator = Translator::new(context, source, options, features);
    translator.run().map_err(|reason| blame(translator.origin, &reason))?;
    let lines = &translator.lines;
    let module = context.assemble(&join(lines)).map_err(|mistake| {
        let line = mistake.line.checked_sub(text::TARGET.lines().count() + 1).and_then(|index| lines.get(index));
        blame(line.map_or(0, |line| line.origin), &mistake.reason)
    })?;
    translator.keep_texts(&module);
    Ok(module)
}

fn join(lines: &[Line]) -> String {
    lines.iter().fold(text::TARGET.into(), |text: String, line| text + &line.text + "\n")
}

impl<'a> Translator<'a> {
    fn new(
        context: &'a Context,
        source: &'a spirv::Module,
        options: &'a CompileOptions,
        features: &'a FeatureSet,
    ) -> Self {
        Self {
            context,
            source,
            options,
            features,
            declared: Declarations::default(),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            deferred: FxHashMap::default(),
            functions: FxHashMap::default(),
            body: function::Body::default(),
            debug: lines::Debug::default(),
            imports: BTreeMap::new(),
            defined: FxHashSet::default(),
            lines: Vec::new(),
            metadata_count: 0,
            origin: 0,
        }
    }

    fn run(&mut self) -> Result<()> {
        let mut instructions = Vec::new();
        for frame in self.source.frames() {
            self.origin = frame.offset;
            instructions.push(Instruction::decode(frame)?);
        }
        let first_function = instructions.iter().position(|inst| inst.op == Op::Function);
        let (head, rest) = instructions.split_at(first_function.unwrap_or(instructions.len()));
        for inst in head {
            self.origin = inst.offset;
            if !self.declared.record(inst, self.features)? {
                self.global(inst)?;
            }
        }
        self.origin = 0;
        self.declared.check_complete()?;

        // Lines and non-semantic instructions may stand between functions.
        let is_between = |inst: &&Instruction| matches!(inst.op, Op::Line | Op::NoLine | Op::ExtInst);
        let functions = rest.split_inclusive(|inst| inst.op == Op::FunctionEnd);
        let functions = functions.map(|function| &function[function.iter().take_while(is_between).count()..]);
        let functions: Vec<_> = functions.filter(|function| !function.is_empty()).collect();
        functions.iter().try_for_each(|function| self.prototype(function))?;
        functions.iter().try_for_each(|function| self.function(function))?;
        self.kernels()?;

        self.origin = 0;
        self.finish_debug();
        for (symbol, declaration) in std::mem::take(&mut self.imports) {
            if !self.defined.contains(&symbol) {
                self.write(declaration);
            }
        }
        Ok(())
    }

    /// Translates what stands outside functions and is no mere declaration.
    fn global(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Nop | Op::Line | Op::NoLine => Ok(()),
            Op::ExtInst if !self.declared.is_opencl_set(inst.word(0)?)? => self.debug_source(inst),
            Op::TypeForwardPointer => self.forward_pointer(inst),
            Op::Variable => self.global_variable(inst),
            op if op.is_type() => self.define_type(inst),
            _ => self.define_constant(inst),
        }
    }

    /// Translates an instruction that is not part of control flow.
    fn operation(&mut self, inst: &Instruction<'a>) -> Result<TypedValue> {
        let classes: [ClassTranslator<'a>; 11] = [
            Self::memory,
            Self::arithmetic,
            Self::convert,
            Self::composite,
            Self::extended,
            Self::atomic,
            Self::image,
            Self::group,
            Self::intel_sub_group,
            Self::pipe,
            Self::enqueue,
        ];
        let ty = self.result_type(inst)?;
        for translate in classes {
            if let Some(value) = translate(self, inst, &ty)? {
                return value.with_type(ty);
            }
        }
        Err("the device does not support this instruction here".into())
    }

    /// Adds a line outside functions.
    fn write(&mut self, text: String) {
        self.lines.push(Line { text, origin: self.origin });
    }

    /// Adds a node of metadata, in which `!self` is the node itself, and gives its name.
    fn metadata(&mut self, node: &str) -> String {
        let name = format!("!{}", self.metadata_count);
        self.metadata_count += 1;
        self.write(format!("{name} = {}", node.replacen("!{!self", &format!("!{{{name}"), 1)));
        name
    }
}
