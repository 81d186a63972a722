//! SLP vectorization: puts the components of one work-item's vectors in the lanes, where a batch is one work-item.
//!
//! Kernels that are tuned for CPUs compute on `uint8` or `float16`. With work-items in lanes, each component would take
//! a register and every access a transpose. Here each [bundle](crate::analysis::slp) becomes one varying
//! operation, just after its last member, and scalar code from there on extracts what it needs.
//!
//! Needs: one lane, and lowered addresses. Leaves: dead scalar code. Cost: a few walks.

use clift_ir::{Address, BinaryOp, Builder, Cfg, Function, Op, Query, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::slp::{Bundles, loaded_from, operands};

pub fn vectorize_slp(function: &mut Function, lanes: u32) {
    let bundles = Bundles::find(function, lanes as usize);
    let cfg = Cfg::new(function);
    let original = function.clone();
    let stores: FxHashSet<_> = bundles.stores.iter().copied().collect();
    let mut missing = vec![lanes; bundles.list.len()];
    let mut lanes =
        SlpVectors { original: &original, bundles: &bundles, lanes, vectors: <_>::default(), scalars: <_>::default() };

    for &block in cfg.order() {
        let insts = function.blocks[block].insts.split_off(original.phis(block).len());
        let mut completed_by = |value| {
            let number = *bundles.claims.get(value)?;
            missing[number] -= 1;
            (missing[number] == 0).then_some(number)
        };
        let phis: Vec<_> = original.phis(block).iter().filter_map(&mut completed_by).collect();
        let mut b = Builder::new(function, block);
        for number in phis {
            let phi = b.function.add_phi(block, original.ty(bundles.list[number][0]), Vec::new());
            lanes.define(&mut b, number, phi);
        }
        for value in &insts {
            b.location = original.insts[*value].location;
            if stores.contains(value) {
                lanes.store(&mut b, *value);
                continue;
            }
            b.function.insts[*value].map_uses(|used| lanes.scalar(used));
            b.function.blocks[block].insts.push(*value);
            if let Some(number) = completed_by(value) {
                let vector = lanes.operation(&mut b, &bundles.list[number]);
                lanes.define(&mut b, number, vector);
            }
        }
        function.blocks[block].end.map_operands(|used| lanes.scalar(used));
    }

    for &phi in cfg.order().iter().flat_map(|&block| original.phis(block)) {
        function.insts[phi].map_uses(|used| lanes.scalar(used));
    }
    for (number, bundle) in bundles.list.iter().enumerate() {
        let Op::Phi(entries) = original.op(bundle[0]) else { continue };
        for (&(from, _), inputs) in entries.iter().zip(operands(&original, bundle)) {
            let input = lanes.vector(&mut Builder::new(function, from), &inputs);
            function.phi_entries_mut(lanes.vectors[&number]).push((from, input));
        }
    }
}

struct SlpVectors<'a> {
    original: &'a Function,
    bundles: &'a Bundles,
    lanes: u32,
    /// By bundle.
    vectors: FxHashMap<usize, Value>,
    /// What stands for each member once its vector is there.
    scalars: FxHashMap<Value, Value>,
}

impl SlpVectors<'_> {
    fn scalar(&self, value: Value) -> Value {
        self.scalars.get(&value).copied().unwrap_or(value)
    }

    fn vector(&self, b: &mut Builder, values: &[Value]) -> Value {
        match self.bundles.number_of(values) {
            Some(number) => self.vectors[&number],
            None if values.iter().all(|&value| value == values[0]) => self.scalar(values[0]),
            None => b.push(Op::Pack(values.iter().map(|&value| self.scalar(value)).collect()), b.ty(values[0])),
        }
    }

    /// Narrow lanes cannot be extracted, so scalar code computes those again.
    fn define(&mut self, b: &mut Builder, number: usize, vector: Value) {
        self.vectors.insert(number, vector);
        let ty = b.ty(vector);
        for (lane, &member) in (0..).zip(&self.bundles.list[number]).filter(|_| ty.bits() >= 32) {
            let lane = b.int(Type::I32, lane);
            self.scalars.insert(member, b.push(Op::Shuffle(vector, lane), ty));
        }
    }

    fn operation(&self, b: &mut Builder, bundle: &[Value]) -> Value {
        let ty = b.ty(bundle[0]);
        if let Some((address, access, _)) = loaded_from(self.original, bundle[0]) {
            let address = self.side_by_side(b, address, ty);
            return b.load(ty, address, access);
        }
        let mut op = self.original.op(bundle[0]).clone();
        let mut operands = operands(self.original, bundle).into_iter();
        op.map_operands(|_| self.vector(b, &operands.next().expect("there is a bundle for each operand")));
        b.push(op, ty)
    }

    fn store(&self, b: &mut Builder, store: Value) {
        let Op::Store { address, ref values, access } = *self.original.op(store) else { return };
        let ty = b.ty(values[0]);
        let mut address = self.side_by_side(b, address, ty);
        for values in values.chunks(self.lanes as usize) {
            let vector = self.vector(b, values);
            b.store(vec![vector], address, access);
            address.offset += (self.lanes * ty.bytes()) as i32;
        }
    }

    fn side_by_side(&self, b: &mut Builder, mut address: Address, element: Type) -> Address {
        let lane = b.query(Query::Lane, 0);
        let bytes = b.binary_with(BinaryOp::Mul, lane, element.bytes().into());
        address.base = b.offset(self.scalar(address.base), bytes);
        address.index.iter_mut().for_each(|index| index.value = self.scalar(index.value));
        address
    }
}
