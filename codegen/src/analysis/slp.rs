//! The analysis for SLP (superword-level parallelism): finds one work-item's vectors again, which the front end split
//! into scalars.
//!
//! A bundle is one operation for each lane, all alike and in one block. Bundles grow from a seed towards operands, and
//! through phis, for as long as those are alike too. Seeds are vector stores, and then runs of one operation from one
//! place in the source. What grew from a seed is dropped if it would save no work.
//!
//! Lanes never interact, so any choice of bundles is right, and a bad one is only slow.

use std::mem::discriminant;

use clift_ir::{Access, Address, BinaryOp, Block, Cfg, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::loops::Loops;
use crate::ssa::edit::placed;

pub type Bundle = Vec<Value>;

#[derive(Default)]
pub struct Bundles {
    pub list: Vec<Bundle>,
    /// The bundle that each value is in. No value is in two.
    pub claims: FxHashMap<Value, usize>,
    /// The stores whose values are bundles, or will be packed.
    pub stores: Vec<Value>,
    /// The instructions that the bundles save, weighted by their loops.
    pub gain: f32,
    /// The cycles in which loops wait for their vectors from the round before, weighted likewise.
    pub stall_cycles: f32,
}

impl Bundles {
    pub fn find(function: &Function, lanes: usize) -> Self {
        let cfg = Cfg::new(function);
        let mut search = BundleSearch::new(function, &cfg);
        let blocks = || cfg.order().iter().rev().map(|&block| &function.blocks[block].insts);
        for &store in blocks().flat_map(|insts| insts.iter().rev()) {
            if let Op::Store { values, access, .. } = function.op(store)
                && values.len().is_multiple_of(lanes)
                && !access.volatile
                && function.ty(values[0]) != Type::Ptr
                && search
                    .grow(values.chunks(lanes), search.weight(store) * (values.len() - values.len() / lanes) as f32)
            {
                search.found.stores.push(store);
            }
        }
        let is_run = |&a: &Value, &b: &Value| {
            are_alike(function, a, b) && function.insts[a].location == function.insts[b].location
        };
        for run in blocks().flat_map(|insts| insts.chunk_by(is_run).rev()) {
            for seed in run.chunks(lanes).rev().filter(|_| run.len().is_multiple_of(lanes)) {
                if function.op(seed[0]).is_pure() && !seed.iter().any(|&value| search.tried[value]) {
                    // Scalar code uses these, and so must extract them.
                    search.grow([seed].into_iter(), -search.weight(seed[0]) * lanes as f32);
                }
            }
        }
        Self { stall_cycles: search.stall_cycles(&cfg), ..search.found }
    }

    /// The bundle that is exactly these values, in this order.
    pub fn number_of(&self, values: &[Value]) -> Option<usize> {
        self.claims.get(&values[0]).copied().filter(|&number| self.list[number] == values)
    }
}

/// For each operand of a bundle that is no load, its value in each lane.
pub fn operands(function: &Function, bundle: &[Value]) -> Vec<Bundle> {
    let of = |&member: &Value| {
        let mut operands = Vec::new();
        match function.op(bundle[0]) {
            Op::Phi(entries) => operands.extend(entries.iter().filter_map(|entry| function.phi_input(member, entry.0))),
            _ => function.op(member).for_each_operand(|operand| operands.push(operand)),
        }
        operands
    };
    let rows: Vec<_> = bundle.iter().map(of).collect();
    (0..rows[0].len()).map(|index| rows.iter().map(|row| row[index]).collect()).collect()
}

/// Where a value was loaded from, and by which instruction.
pub fn loaded_from(function: &Function, value: Value) -> Option<(Address, Access, Value)> {
    let (load, index) = if let Op::Part(whole, index) = *function.op(value) { (whole, index) } else { (value, 0) };
    let Op::Load { mut address, element, access, .. } = *function.op(load) else { return None };
    address.offset += (index * element.bytes()) as i32;
    Some((address, access, load))
}

/// Whether two values are the same operation on the same types, and vectors have it.
fn are_alike(function: &Function, a: Value, b: Value) -> bool {
    let ty = |value| function.ty(value);
    let same_operation = match (function.op(a), function.op(b)) {
        (Op::Unary(x, _), Op::Unary(y, _)) => x == y,
        (Op::Binary(x, ..), Op::Binary(y, ..)) => x == y && !x.is_division(),
        (&Op::Compare(x, p, _), &Op::Compare(y, q, _)) => x == y && ty(p) == ty(q) && ty(p) != Type::Ptr,
        (&Op::Cast(x, p), &Op::Cast(y, q)) => x == y && ty(p) == ty(q) && ty(p) != Type::Ptr,
        (x @ (Op::Select(..) | Op::Fma(..) | Op::Phi(_)), y) => discriminant(x) == discriminant(y),
        _ => false,
    };
    same_operation && ty(a) == ty(b) && ty(a) != Type::Ptr
}

/// An estimate of the cycles that a multiplication, or any arithmetic on floats, takes on recent x86 CPUs.
const SLOW_LATENCY: u32 = 4;

/// The cycles until an operation's result can be used.
fn latency(function: &Function, value: Value) -> u32 {
    match function.op(value) {
        Op::Phi(_) => 0,
        Op::Fma(..) | Op::Binary(BinaryOp::Mul, ..) => SLOW_LATENCY,
        Op::Binary(..) if function.ty(value).is_float() => SLOW_LATENCY,
        _ => 1,
    }
}

struct BundleSearch<'a> {
    function: &'a Function,
    loops: Loops,
    /// Each value's block, and how many effects come before it there.
    places: SecondaryMap<Value, (Block, u32)>,
    tried: SecondaryMap<Value, bool>,
    found: Bundles,
}

impl<'a> BundleSearch<'a> {
    fn new(function: &'a Function, cfg: &Cfg) -> Self {
        let mut places = SecondaryMap::with_default((Function::ENTRY, 0));
        for &block in cfg.order() {
            let mut effects = 0;
            for &value in &function.blocks[block].insts {
                places[value] = (block, effects);
                effects += u32::from(function.op(value).has_effect());
            }
        }
        Self {
            function,
            loops: Loops::new(function, cfg),
            places,
            tried: SecondaryMap::new(),
            found: Bundles::default(),
        }
    }

    fn weight(&self, value: Value) -> f32 {
        self.loops.weight(self.places[value].0)
    }

    /// Follows each loop's longest chain of vector operations from a phi to a phi's next value.
    fn stall_cycles(&self, cfg: &Cfg) -> f32 {
        let function = self.function;
        let loop_of = |value| self.loops.innermost(self.places[value].0);
        let mut cycles = FxHashMap::<Value, u32>::default();
        for (block, value) in placed(function, cfg).filter(|(_, value)| self.found.claims.contains_key(value)) {
            let is_carried = matches!(function.op(value), Op::Phi(_)) && self.loops.headed_by(block).is_some();
            let mut ready = None;
            function.op(value).for_each_operand(|operand| {
                ready = ready.max(cycles.get(&operand).copied().filter(|_| loop_of(operand) == loop_of(value)));
            });
            let done = if is_carried { Some(0) } else { ready.map(|ready| ready + latency(function, value)) };
            cycles.extend(done.map(|done| (value, done)));
        }
        let longest = |header: Block| {
            let inputs = function.phis(header).iter().flat_map(|&phi| function.phi_entries(phi));
            let carried = inputs.filter(|(_, input)| loop_of(*input) == self.loops.innermost(header));
            carried.filter_map(|(_, input)| cycles.get(input).copied()).max().unwrap_or(0)
        };
        self.loops.iter().map(|(_, it)| longest(it.header) as f32 * self.loops.weight(it.header)).sum()
    }

    /// Grows bundles from seeds, starting from this gain. Keeps them, and says so, if they pay.
    fn grow<'s>(&mut self, seeds: impl Iterator<Item = &'s [Value]>, mut gain: f32) -> bool {
        let function = self.function;
        let first = self.found.list.len();
        let mut pending: Vec<Bundle> = seeds.map(<[_]>::to_vec).collect();
        while let Some(values) = pending.pop() {
            if values.iter().all(|&value| value == values[0]) || self.found.number_of(&values).is_some() {
                continue;
            }
            let is_load = self.is_one_load(&values);
            if !self.are_free(&values) || !is_load && !self.is_one_operation(&values) {
                let inserted = values.iter().filter(|&&value| !function.is_floating(value));
                gain -= inserted.map(|&value| self.weight(value)).sum::<f32>();
                continue;
            }
            if !matches!(function.op(values[0]), Op::Phi(_)) {
                gain += self.weight(values[0]) * (values.len() - 1) as f32;
            }
            if !is_load {
                pending.extend(operands(function, &values));
            }
            for &value in &values {
                self.tried[value] = true;
                self.found.claims.insert(value, self.found.list.len());
            }
            self.found.list.push(values);
        }
        if gain > 0.0 {
            self.found.gain += gain;
        } else {
            let Bundles { list, claims, .. } = &mut self.found;
            list.drain(first..).flatten().for_each(|value| _ = claims.remove(&value));
        }
        gain > 0.0
    }

    fn are_free(&self, values: &[Value]) -> bool {
        (0..).zip(values).all(|(lane, value)| !self.found.claims.contains_key(value) && !values[..lane].contains(value))
    }

    fn is_one_operation(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| {
            let op = self.function.op(value);
            let mut is_independent = true;
            op.for_each_operand(|operand| is_independent &= matches!(op, Op::Phi(_)) || !values.contains(&operand));
            is_independent
                && are_alike(self.function, values[0], value)
                && self.places[value].0 == self.places[values[0]].0
        })
    }

    /// Neighbours in memory, with no write between the first's load and the last value.
    fn is_one_load(&self, values: &[Value]) -> bool {
        let ty = self.function.ty(values[0]);
        let place = self.places[values[0]];
        let Some((first, access, _)) = loaded_from(self.function, values[0]) else { return false };
        let is_next = |(lane, &value): (i32, &Value)| {
            let address = Address { offset: first.offset + lane * ty.bytes() as i32, ..first };
            loaded_from(self.function, value).is_some_and(|(from, how, load)| {
                (from, how, self.function.ty(value)) == (address, access, ty)
                    && [self.places[value], self.places[load]] == [place; 2]
            })
        };
        !access.volatile && ty != Type::Ptr && (0..).zip(values).all(is_next)
    }
}
