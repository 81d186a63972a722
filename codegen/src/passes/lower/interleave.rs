//! Keeps the work-items' vectors as they lie in memory, where all their components are treated alike.
//!
//! A batch that loads a `float4` for each lane gets four registers, and transposes them into one for each component.
//! If every [bundle](crate::analysis::slp) from there to the stores has only bundles and uniform values for
//! operands, and no other use, then no instruction can tell which element lies where. Both transposes are left out.
//!
//! Needs: lowered addresses. Leaves: dense accesses to single elements. Cost: a few walks for each size of vector.

use std::collections::BTreeSet;

use clift_ir::{Address, BinaryOp, Builder, Cfg, Function, Op, Query, Type, Value};
use rustc_hash::FxHashSet;

use crate::analysis::access::{AccessPattern, Transfer};
use crate::analysis::shapes::{Shape, ShapeInputs, Shapes};
use crate::analysis::slp::{Bundles, loaded_from, operands};
use crate::ssa::edit::{Rewritten, placed, rewrite};

pub fn keep_interleaved(function: &mut Function, shape_inputs: ShapeInputs, width: u32) {
    let count = |inst: &clift_ir::Inst| match &inst.op {
        Op::Store { values, .. } if inst.mask.is_none() => Some(values.len()),
        _ => None,
    };
    let counts: BTreeSet<_> = function.insts.values().filter_map(count).collect();
    for count in counts.into_iter().filter(|&count| count > 1 && count.is_power_of_two()) {
        let cfg = Cfg::new(function);
        let bundles = Bundles::find(function, count);
        let shapes = Shapes::new(function, &cfg, shape_inputs);
        let chosen = BundleGraph { function, shapes: &shapes, bundles: &bundles, count, width }.blind_accesses(&cfg);
        rewrite(function, |b, value| chosen.contains(&value).then(|| in_memory_order(b, value, width)));
    }
}

struct BundleGraph<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    bundles: &'a Bundles,
    count: usize,
    width: u32,
}

impl BundleGraph<'_> {
    /// The loads and stores between which nothing depends on the order of elements.
    fn blind_accesses(&self, cfg: &Cfg) -> FxHashSet<Value> {
        // A bundle goes by its first member. It needs the order that any neighbour needs.
        let name = |value| self.bundles.claims.get(&value).map(|&number| self.bundles.list[number][0]);
        let mut neighbours = Vec::new();
        let mut ordered = Vec::new();
        let mut accesses = Vec::new();
        for (_, value) in placed(self.function, cfg) {
            let user = name(value).unwrap_or(value);
            self.function.insts[value].for_each_use(|used| {
                let source = if let Op::Part(..) = self.function.op(value) { Some(used) } else { name(used) };
                let varying = source.filter(|_| !self.shapes.is_uniform(used));
                neighbours.extend(varying.into_iter().flat_map(|source| [(user, source), (source, user)]));
            });
            if user == value && !self.is_blind(value) {
                ordered.push(value);
            }
            accesses.extend(Transfer::of(self.function, value).map(|_| value));
        }
        neighbours.sort_unstable();
        let mut seen: FxHashSet<_> = ordered.iter().copied().collect();
        while let Some(value) = ordered.pop() {
            let others = neighbours[neighbours.partition_point(|pair| pair.0 < value)..].iter();
            ordered.extend(others.take_while(|pair| pair.0 == value).map(|pair| pair.1).filter(|&it| seen.insert(it)));
        }
        accesses.into_iter().filter(|access| !seen.contains(access)).collect()
    }

    /// For an access, or the first member of a bundle.
    fn is_blind(&self, value: Value) -> bool {
        if let Some(transfer @ Transfer { element, count, access, mask, .. }) = Transfer::of(self.function, value) {
            let pattern = AccessPattern::of(self.function, self.shapes, transfer, self.width);
            let is_whole = count as usize == self.count && mask.is_none() && !access.volatile && element != Type::Ptr;
            let stored = if let Op::Store { values, .. } = self.function.op(value) { &values[..] } else { &[] };
            return is_whole
                && pattern == AccessPattern::Dense(None)
                && (stored.is_empty() || self.is_blind_operand(stored));
        }
        let Some(bundle) = self.bundles.claims.get(&value).map(|&number| &self.bundles.list[number]) else {
            return false;
        };
        match loaded_from(self.function, value) {
            Some((_, _, load)) => (0..).zip(bundle).all(|(at, &part)| *self.function.op(part) == Op::Part(load, at)),
            None => operands(self.function, bundle).iter().all(|values| self.is_blind_operand(values)),
        }
    }

    fn is_blind_operand(&self, values: &[Value]) -> bool {
        let is_splat = values.iter().all(|&value| value == values[0]) && self.shapes.is_uniform(values[0]);
        let varies = |&value: &Value| self.shapes.of(value) == Shape::Varying;
        is_splat || self.bundles.number_of(values).is_some() && values.iter().all(varies)
    }
}

/// Makes each part of an access one stretch of the batch's memory.
fn in_memory_order(b: &mut Builder, value: Value, width: u32) -> Rewritten {
    let transfer = Transfer::of(b.function, value).expect("only accesses are chosen");
    let Transfer { address, element, count, access, .. } = transfer;
    let lane = b.query(Query::Lane, 0);
    let back = b.binary_with(BinaryOp::Mul, lane, i64::from(element.bytes()) - i64::from(transfer.size()));
    let base = b.offset(address.base, back);
    let stretch =
        |part: u32| Address { base, offset: address.offset + (part * width * element.bytes()) as i32, ..address };
    let Op::Store { values, .. } = b.function.op(value).clone() else {
        return Rewritten::Parts((0..count).map(|part| b.load(element, stretch(part), access)).collect());
    };
    (0..).zip(values).for_each(|(part, value)| b.store(vec![value], stretch(part), access));
    Rewritten::Parts(Vec::new())
}
