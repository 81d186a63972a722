//! What each function uses, in its own body or through those it calls.

use std::collections::BTreeSet;

use clift_ir::{Cfg, Func, Function, Global, Op};
use cranelift_entity::{PrimaryMap, SecondaryMap};

pub use super::constructs::Uses;
use super::waiting::waiting_loops;
use crate::edit::placed;

#[derive(Clone, Default)]
pub struct Usage {
    pub uses: Uses,
    /// The instructions of its own body.
    pub size: usize,
    /// Itself and all that it calls.
    pub functions: BTreeSet<Func>,
    pub globals: BTreeSet<Global>,
}

/// Known for one function and all that it calls.
#[derive(Default)]
pub struct Usages(SecondaryMap<Func, Usage>);

impl std::ops::Index<Func> for Usages {
    type Output = Usage;

    fn index(&self, function: Func) -> &Usage {
        &self.0[function]
    }
}

impl Usages {
    pub fn new(functions: &PrimaryMap<Func, Function>, entry: Func) -> Self {
        let mut this = Self::default();
        this.visit(functions, entry, true);
        this
    }

    fn visit(&mut self, functions: &PrimaryMap<Func, Function>, id: Func, is_kernel: bool) {
        let function = &functions[id];
        let cfg = Cfg::new(function);
        let mut usage = Usage { functions: [id].into(), ..Usage::default() };
        for (_, value) in placed(function, &cfg) {
            usage.size += 1;
            usage.uses |= Uses::of(function.op(value));
            match *function.op(value) {
                Op::GlobalAddress(global) => drop(usage.globals.insert(global)),
                Op::Call(callee, _) if !usage.functions.contains(&callee) => {
                    if self[callee].functions.is_empty() {
                        self.visit(functions, callee, false);
                    }
                    usage.uses |= self[callee].uses;
                    usage.functions.extend(&self[callee].functions);
                    usage.globals.extend(&self[callee].globals);
                }
                _ => {}
            }
        }
        if usage.uses.contains(Uses::OBSERVING) {
            for wait in waiting_loops(function, &cfg, is_kernel, &|callee| self[callee].uses) {
                if wait.within_group {
                    usage.uses |= Uses::WAITING;
                }
                if wait.beyond_group {
                    usage.uses |= Uses::WAITING_BEYOND_GROUP;
                }
            }
        }
        self.0[id] = usage;
    }
}
