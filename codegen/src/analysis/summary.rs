//! What each function uses, in its own body or through those it calls.

use std::collections::BTreeSet;

use clift_ir::{Cfg, Func, Function, Global, Op};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::constructs::Constructs;
use super::waiting::waiting_loops;
use crate::ssa::edit::placed;

#[derive(Clone, Default)]
pub struct FunctionSummary {
    pub constructs: Constructs,
    /// The instructions of the function's own body.
    pub size: usize,
    /// The function itself and all that it calls.
    pub functions: BTreeSet<Func>,
    pub globals: BTreeSet<Global>,
}

/// The summaries of one function and of all that it calls.
#[derive(Default)]
pub struct Summaries(SecondaryMap<Func, FunctionSummary>);

impl std::ops::Index<Func> for Summaries {
    type Output = FunctionSummary;

    fn index(&self, function: Func) -> &FunctionSummary {
        &self.0[function]
    }
}

impl Summaries {
    pub fn new(functions: &PrimaryMap<Func, Function>, entry: Func) -> Self {
        let mut this = Self::default();
        this.visit(functions, entry, true);
        this
    }

    fn visit(&mut self, functions: &PrimaryMap<Func, Function>, id: Func, is_kernel: bool) {
        let function = &functions[id];
        let cfg = Cfg::new(function);
        let mut summary = FunctionSummary { functions: [id].into(), ..FunctionSummary::default() };
        for (_, value) in placed(function, &cfg) {
            summary.size += 1;
            summary.constructs |= Constructs::of(function.op(value));
            match *function.op(value) {
                Op::GlobalAddress(global) => drop(summary.globals.insert(global)),
                Op::Call(callee, _) if !summary.functions.contains(&callee) => {
                    if self[callee].functions.is_empty() {
                        self.visit(functions, callee, false);
                    }
                    summary.constructs |= self[callee].constructs;
                    summary.functions.extend(&self[callee].functions);
                    summary.globals.extend(&self[callee].globals);
                }
                _ => {}
            }
        }
        if summary.constructs.contains(Constructs::OBSERVING) {
            for wait in waiting_loops(function, &cfg, is_kernel, &|callee| self[callee].constructs) {
                if wait.within_group {
                    summary.constructs |= Constructs::WAITING_WITHIN_GROUP;
                }
                if wait.beyond_group {
                    summary.constructs |= Constructs::WAITING_BEYOND_GROUP;
                }
            }
        }
        self.0[id] = summary;
    }
}
