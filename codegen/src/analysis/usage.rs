//! What each function uses, in its own body or through those it calls.

use std::collections::BTreeSet;

use clift_ir::{Cfg, Func, Function, Global, Op, Query};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::waiting::{observes_others, waiting_headers};
use crate::edit::placed;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Uses: u8 {
        const BARRIER = 1;
        /// A loop that may wait for another work-item.
        const WAITING = 1 << 1;
        const SUB_GROUP = 1 << 2;
        const GROUP_SCRATCH = 1 << 3;
        /// A query whose answer depends on how the range is cut into groups.
        const GROUP_QUERY = 1 << 4;
        /// Something that differs between lanes even if no argument does.
        const LANES = 1 << 5;
        /// Atomic or volatile reads.
        const OBSERVING = 1 << 6;
        const KEY = 1 << 7;

        /// What makes a batch stop halfway and let others run.
        const SUSPENDING = Self::BARRIER.bits() | Self::WAITING.bits();
    }
}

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
        this.visit(functions, entry);
        this
    }

    fn visit(&mut self, functions: &PrimaryMap<Func, Function>, id: Func) {
        let function = &functions[id];
        let cfg = Cfg::new(function);
        let mut usage = Usage { functions: [id].into(), ..Usage::default() };
        for (_, value) in placed(function, &cfg) {
            usage.size += 1;
            usage.uses |= of_operation(function.op(value));
            match *function.op(value) {
                Op::GlobalAddress(global) => drop(usage.globals.insert(global)),
                Op::Call(callee, _) if !usage.functions.contains(&callee) => {
                    if self[callee].functions.is_empty() {
                        self.visit(functions, callee);
                    }
                    usage.uses |= self[callee].uses;
                    usage.functions.extend(&self[callee].functions);
                    usage.globals.extend(&self[callee].globals);
                }
                _ => {}
            }
        }
        let observing = |callee| self[callee].uses.contains(Uses::OBSERVING);
        if usage.uses.contains(Uses::OBSERVING) && !waiting_headers(function, &cfg, &observing).is_empty() {
            usage.uses |= Uses::WAITING;
        }
        self.0[id] = usage;
    }
}

fn of_operation(op: &Op) -> Uses {
    use Query::*;
    match op {
        Op::Barrier => Uses::BARRIER,
        Op::Key(_) => Uses::KEY,
        Op::Ballot(_) | Op::Shuffle(..) | Op::Query(SubGroupId | SubGroupLocalId, _) => Uses::SUB_GROUP | Uses::LANES,
        Op::Query(GroupScratch, _) => Uses::GROUP_SCRATCH,
        Op::Query(LocalId | GroupId, _) => Uses::GROUP_QUERY | Uses::LANES,
        Op::Query(LocalSize | EnqueuedLocalSize | NumGroups, _) => Uses::GROUP_QUERY,
        Op::Query(GlobalId, _) | Op::SlotAddress(_) | Op::Host(..) => Uses::LANES,
        _ if observes_others(op) => Uses::OBSERVING | Uses::LANES,
        _ => Uses::empty(),
    }
}
