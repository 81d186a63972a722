//! What all the checks of one function share, and the ways to call the library.

use clift_abi::check::{LABEL_OBJECT, LABEL_SITE, ObjectWord};
use clift_frontend::checks::Action;
use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::origin::Companions;
use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value};

/// The library's checks have names that start so.
pub const CHECK_PREFIX: &str = "__clift_check_";

pub fn is_check(function: Value) -> bool {
    function.name().contains(CHECK_PREFIX)
}

/// Calls a function of the library, whose parameters have the arguments' types.
pub fn call_library(module: &Module, before: Value, name: &str, result: Type, arguments: &[Value]) -> Value {
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    Builder::before(module, before).call(module.declare(name, result.function(&types)), arguments)
}

/// Instruments one function.
pub struct Checker<'a> {
    pub module: &'a Module<'a>,
    pub function: Value,
    pub catalog: &'a mut Catalog,
    /// An instruction that follows the function's variables. What holds for a whole launch is computed before it.
    pub start: Value,
    pub companions: Companions<'a>,
    /// The words that have been read at the start, from the rows of objects whose numbers are constants.
    words: FxHashMap<(Value, ObjectWord), Value>,
    /// The results of the calls that have been made at the start, by name.
    answers: FxHashMap<&'static str, Value>,
}

impl<'a> Checker<'a> {
    pub fn new(module: &'a Module<'a>, function: Value, catalog: &'a mut Catalog) -> Self {
        let first = function.instructions().find(|it| !it.is(Opcode::LLVMAlloca)).expect("a block has an end");
        let start = Builder::before(module, first).freeze(module.context.int(1).int(0));
        let companions = Companions::new(module, start);
        Self {
            module,
            function,
            catalog,
            start,
            companions,
            words: FxHashMap::default(),
            answers: FxHashMap::default(),
        }
    }

    /// A pass may delete variables and pointers, and give their addresses to others.
    pub fn forget_variables(&mut self) {
        self.catalog.forget_private_variables();
        self.companions = Companions::new(self.module, self.start);
    }

    /// A guard splits its block, so a builder must not be kept across one.
    pub fn before(&self, instruction: Value) -> Builder<'a> {
        Builder::before(self.module, instruction)
    }

    /// Makes a private variable.
    pub fn variable(&self, ty: Type) -> Value {
        self.before(self.function.instructions().next().expect("a block has an end")).alloca(ty)
    }

    pub fn truth(&self, is_true: bool) -> Value {
        self.module.context.int(1).int(is_true.into())
    }

    pub fn int(&self, number: impl Into<u64>) -> Value {
        self.module.context.int(32).int(number.into())
    }

    pub fn long(&self, number: u64) -> Value {
        self.module.context.int(64).int(number)
    }

    /// Calls `__clift_check_NAME`, which gives an integer of `result` bits, or nothing if that is zero.
    pub fn call(&self, before: Value, name: &str, result: u32, arguments: &[Value]) -> Value {
        let context = self.module.context;
        let result = if result == 0 { context.void() } else { context.int(result) };
        call_library(self.module, before, &format!("{CHECK_PREFIX}{name}"), result, arguments)
    }

    /// Calls a function that gives a word of the launch, once for the whole function.
    pub fn ask(&mut self, name: &'static str) -> Value {
        if !self.answers.contains_key(name) {
            let answer = self.call(self.start, name, 64, &[]);
            self.answers.insert(name, answer);
        }
        self.answers[name]
    }

    /// One word of an object's row.
    pub fn word(&mut self, before: Value, object: Value, word: ObjectWord) -> Value {
        let arguments = [object, self.int(word as u32)];
        if object.as_signed().is_none() {
            return self.call(before, "object", 64, &arguments);
        }
        if !self.words.contains_key(&(object, word)) {
            let value = self.call(self.start, "object", 64, &arguments);
            self.words.insert((object, word), value);
        }
        self.words[&(object, word)]
    }

    /// Builds a `CheckLabel`. The object may be known only when the kernel runs.
    pub fn label(&self, before: Value, site: u32, object: Value) -> Value {
        let builder = self.before(before);
        let object = builder.resize(object, self.module.context.int(64), false);
        let object = builder.binary(Opcode::LLVMShl, object, self.long(LABEL_OBJECT.shift.into()));
        builder.binary(Opcode::LLVMOr, object, self.long(LABEL_SITE.place(site.into())))
    }

    /// The `CheckLabel` of an instruction that has no object.
    pub fn label_of(&mut self, instruction: Value, action: Action) -> Value {
        let site = self.catalog.site(instruction, action);
        self.long(LABEL_SITE.place(site.into()))
    }

    pub fn address(&self, before: Value, pointer: Value) -> Value {
        debug_assert!(matches!(pointer.ty().shape(), Shape::Pointer(_)));
        self.before(before).cast(Opcode::LLVMPtrToInt, pointer, self.module.context.int(64))
    }

    /// Runs an instruction only if the condition holds, and gives its result or else zero.
    pub fn only_if(&self, condition: Value, instruction: Value) -> Value {
        if instruction.ty().shape() == Shape::Void {
            instruction.guard(condition);
            return instruction;
        }
        let result = self.before(instruction.next()).freeze(instruction);
        instruction.guard(condition);
        result
    }
}
