//! Writes out the run-time tests that let a load or store be one vector access, and the branches on them.
//!
//! Lanes that seem to lie side by side may not: their index may wrap, or only be likely to have the right stride. And a
//! mask may cost more than testing that it is full. Each such access becomes a test, a dense access, and a rare arm
//! that is right in every case. A back end then picks instructions from the `AccessForm` of each access alone.
//!
//! A target without masked moves would need much code for each rare arm. There the rare arm only copies the active
//! lanes to or from a staging buffer, and the one dense access uses that buffer in place of its own address.
//!
//! No masked-off lane can fault or write shared memory. A masked load may read such a lane's bytes, but only within a
//! page that an active lane reads.
//!
//! Needs: every other pass done. Leaves: uniform values in each store to a uniform address; no mask on a dense access
//! that the target cannot apply. Cost: one walk.

use clift_ir::BinaryOp::{Add, And, Mul, Xor};
use clift_ir::{Address, Block, Builder, Cast, Cfg, Compare, Function, Op, Query, Space, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use crate::analysis::access::{AccessPattern, Transfer, Wrap, is_padded};
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::mask::full_mask;
use crate::ssa::edit::{Aliases, pointer_of, rename_predecessor};
use crate::ssa::lanes::first_lane;
use crate::target::{CACHE_LINE, PAGE_SIZE, VectorTarget};

#[derive(Clone, Copy)]
pub struct AccessOptions {
    pub target: VectorTarget,
    pub width: u32,
    /// Dense stores of whole cache lines to global memory are to be non-temporal.
    pub non_temporal: bool,
}

pub fn lower_accesses(function: &mut Function, shape_inputs: ShapeInputs, options: AccessOptions) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let mut aliases = Aliases::default();
    for &block in cfg.order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let end = function.blocks[block].end.clone();
        let b = Builder::new(function, block);
        let mut lowering = AccessLowering { b, shapes: &shapes, options, tests: FxHashMap::default() };
        let mut loaded = FxHashMap::<Value, Vec<Value>>::default();
        let mut homes = FxHashMap::<Value, Block>::default();
        for value in insts {
            if let Op::Part(whole, index) = *lowering.b.function.op(value) {
                match loaded.get(&whole) {
                    Some(elements) => aliases.set(value, elements[index as usize]),
                    // A part stays with its whole, although an access between them may have split the block.
                    None => lowering.b.function.blocks[homes[&whole]].insts.push(value),
                }
                continue;
            }
            match lowering.lower(value) {
                None => {
                    if matches!(lowering.b.function.op(value), Op::Load { .. } | Op::Call(..)) {
                        homes.insert(value, lowering.b.block);
                    }
                    lowering.b.function.blocks[lowering.b.block].insts.push(value);
                }
                Some(elements) if elements.len() == 1 => aliases.set(value, elements[0]),
                Some(elements) => drop(loaded.insert(value, elements)),
            }
        }

        // The block's last piece takes over its end.
        let last = lowering.b.block;
        if last != block {
            end.successors().into_iter().for_each(|next| rename_predecessor(function, next, block, last));
            function.blocks[last].end = end;
        }
    }
    aliases.apply(function);
}

/// A load, or a store with its values.
#[derive(Clone, Copy)]
struct Move<'a> {
    transfer: Transfer,
    stored: Option<&'a [Value]>,
}

impl Move<'_> {
    fn at(self, address: Address) -> Self {
        Self { transfer: Transfer { address, ..self.transfer }, ..self }
    }

    fn unmasked(self) -> Self {
        Self { transfer: Transfer { mask: None, ..self.transfer }, ..self }
    }
}

/// An access that goes through the staging buffer unless its index is in range and its mask is full.
struct Staged<'a> {
    original: Move<'a>,
    dense: Move<'a>,
    /// The test that the index does not wrap, if it could.
    in_range: Option<Value>,
    mask: Option<Value>,
}

/// Methods that write an access give the elements that it loads, and none for a store.
struct AccessLowering<'a> {
    b: Builder<'a>,
    shapes: &'a Shapes,
    options: AccessOptions,
    /// The tests for density that this block has made, by index, pattern and the mask that must be full.
    tests: FxHashMap<(Value, AccessPattern, Option<Value>), Option<Value>>,
}

impl AccessLowering<'_> {
    /// Gives nothing if the instruction stays as it is.
    fn lower(&mut self, value: Value) -> Option<Vec<Value>> {
        let mut transfer = Transfer::of(self.b.function, value)?;
        // A mask has at least one lane, so a uniform one has all.
        transfer.mask = transfer.mask.filter(|&mask| !self.shapes.is_uniform(mask));
        let inst = self.b.function.insts[value].clone();
        self.b.location = inst.location;
        let stored = if let Op::Store { values, .. } = &inst.op { Some(&values[..]) } else { None };
        let original = Move { transfer, stored };
        match AccessPattern::of(self.b.function, self.shapes, transfer, self.options.width) {
            AccessPattern::Scattered => None,
            AccessPattern::Uniform => Some(self.store_last_lane(transfer, stored?)),
            pattern @ (AccessPattern::Dense(_) | AccessPattern::LikelyDense(..)) => {
                Some(self.lower_dense(original, pattern))
            }
        }
    }

    /// Where all lanes store to one place, the last active one wins.
    fn store_last_lane(&mut self, transfer: Transfer, values: &[Value]) -> Vec<Value> {
        let mut last_lane = None;
        let mut scalars = values.to_vec();
        for scalar in scalars.iter_mut().filter(|value| !self.shapes.is_uniform(**value)) {
            let lane = *last_lane.get_or_insert_with(|| self.last_lane(transfer.mask));
            // A shuffle takes no narrow integer.
            let ty = if transfer.element.bits() < 32 { Type::I32 } else { transfer.element };
            let lanes = self.b.cast(Cast::ZExt, *scalar, ty);
            let chosen = self.b.push(Op::Shuffle(lanes, lane), ty);
            *scalar = self.b.cast(Cast::Trunc, chosen, transfer.element);
        }
        self.write(Move { transfer, stored: Some(&scalars) }.unmasked())
    }

    fn last_lane(&mut self, mask: Option<Value>) -> Value {
        let Some(mask) = mask else { return self.b.int(Type::I32, (self.options.width - 1).into()) };
        let bits = self.b.push(Op::Ballot(mask), Type::I64);
        let zeros_above = self.b.unary(UnaryOp::Clz, bits);
        let lane = self.b.binary_with(Xor, zeros_above, 63);
        self.b.cast(Cast::Trunc, lane, Type::I32)
    }

    fn lower_dense(&mut self, original: Move, pattern: AccessPattern) -> Vec<Value> {
        let mut dense = original.at(self.dense_address(original.transfer));
        if is_padded(original.transfer.access.space) && original.stored.is_none() {
            dense = dense.unmasked();
        }
        let costly_mask = dense.transfer.mask.filter(|_| !self.is_mask_free(dense));

        if self.options.target.has_masked_moves() {
            let test = self.is_dense(original, dense, pattern, None);
            return self.either(
                test,
                |this| this.write_dense(original, dense, costly_mask),
                |this| this.write(original),
            );
        }
        if costly_mask.is_some() {
            dense = dense.unmasked();
        }
        if let AccessPattern::LikelyDense(..) = pattern {
            // Such an index may never be dense, so the other arm is a whole gather or scatter.
            let test = self.is_dense(original, dense, pattern, costly_mask);
            return self.either(test, |this| this.write(dense), |this| this.write(original));
        }
        let in_range = self.is_dense(original, dense, pattern, None);
        let staged = Staged { original, dense, in_range, mask: costly_mask };
        if in_range.is_none() && costly_mask.is_none() {
            self.write(dense)
        } else if original.stored.is_some() {
            self.store_with_staging(staged)
        } else {
            self.load_with_staging(staged)
        }
    }

    /// Whether the back end applies a dense access's mask for less than a test of it would cost.
    fn is_mask_free(&self, dense: Move) -> bool {
        let target = self.options.target;
        // A store to padded memory blends in what was there. For several elements that takes a mask for each of them.
        let blends = is_padded(dense.transfer.access.space) && (dense.transfer.count == 1 || target.has_masked_moves());
        target.has_mask_registers || blends
    }

    /// The address that an access has if it is dense: its index is that of the first lane, and its base has the stride.
    fn dense_address(&mut self, transfer: Transfer) -> Address {
        let mut address = transfer.address;
        if let Some(index) = address.index.as_mut().filter(|index| !self.shapes.is_uniform(index.value)) {
            index.value = first_lane(&mut self.b, index.value);
            let stride = self.shapes.of(address.base).stride().expect("a dense access has no varying base");
            address.base = self.with_stride(address.base, i64::from(transfer.size()).wrapping_sub(stride));
        }
        address
    }

    /// Tests all that could keep an access from being dense, if anything could, and that `mask` is full.
    fn is_dense(&mut self, original: Move, dense: Move, pattern: AccessPattern, mask: Option<Value>) -> Option<Value> {
        let index = original.transfer.address.index?.value;
        let first = dense.transfer.address.index?.value;
        if let Some(&known) = self.tests.get(&(index, pattern, mask)) {
            return known;
        }
        let test = match pattern {
            AccessPattern::Dense(wrap) => wrap.map(|wrap| self.stays_in_range(first, wrap)),
            AccessPattern::LikelyDense(wrap, stride) => {
                let has_stride = self.has_stride(index, first, stride, mask);
                let in_range = wrap.map(|wrap| self.stays_in_range(first, wrap));
                self.both(Some(has_stride), in_range)
            }
            AccessPattern::Uniform | AccessPattern::Scattered => unreachable!("only a dense pattern is tested"),
        };
        self.tests.insert((index, pattern, mask), test);
        test
    }

    fn stays_in_range(&mut self, first: Value, wrap: Wrap) -> Value {
        let at_most = if wrap.signed { Compare::SLe } else { Compare::ULe };
        let limit = self.b.int(Type::I32, wrap.limit.into());
        if wrap.rising { self.b.compare(at_most, first, limit) } else { self.b.compare(at_most, limit, first) }
    }

    /// Tests that every lane of the index is `first + stride * lane`, and is active.
    fn has_stride(&mut self, index: Value, first: Value, stride: i64, mask: Option<Value>) -> Value {
        let lane = self.b.query(Query::Lane, 0);
        let lane = self.b.cast(Cast::Trunc, lane, Type::I32);
        let steps = self.b.binary_with(Mul, lane, stride);
        let expected = self.b.binary(Add, first, steps);
        let mut matches = self.b.compare(Compare::Eq, index, expected);
        if let Some(mask) = mask {
            matches = self.b.binary(And, matches, mask);
        }
        self.has_all_lanes(matches)
    }

    fn has_all_lanes(&mut self, mask: Value) -> Value {
        let bits = self.b.push(Op::Ballot(mask), Type::I64);
        self.b.compare_with(Compare::Eq, bits, full_mask(self.options.width))
    }

    /// Writes a dense access for a target with masked moves, which are used only if `costly_mask` is not full.
    fn write_dense(&mut self, original: Move, dense: Move, costly_mask: Option<Value>) -> Vec<Value> {
        if dense.transfer.mask.is_some() && costly_mask.is_none() {
            return self.write(dense);
        }
        let is_full = costly_mask.map(|mask| self.has_all_lanes(mask));
        let partial =
            if self.options.target.has_masked_moves_of(dense.transfer.element.bytes()) { dense } else { original };
        self.either(is_full, |this| this.write_whole(dense.unmasked()), |this| this.write(partial))
    }

    /// Writes a dense access of all lanes, as a non-temporal store if it may be one and fills whole cache lines. Part
    /// of a line would cost far more.
    fn write_whole(&mut self, dense: Move) -> Vec<Value> {
        let transfer = dense.transfer;
        let fills_lines = u64::from(self.options.width * transfer.size()).is_multiple_of(CACHE_LINE);
        let is_eligible = self.options.non_temporal && transfer.access == Space::Global.into() && fills_lines;
        let Some(values) = dense.stored.filter(|_| is_eligible) else { return self.write(dense) };
        let pointer = pointer_of(&mut self.b, transfer.address);
        let within_line = self.first_address_within(pointer, CACHE_LINE);
        let is_aligned = self.b.compare_with(Compare::Eq, within_line, 0);
        let non_temporal = |this: &mut Self| {
            this.b.push(Op::StoreNonTemporal { pointer, values: values.to_vec() }, Type::Void);
            Vec::new()
        };
        self.either(Some(is_aligned), non_temporal, |this| this.write(dense))
    }

    /// Loads from the access's own address if all lanes can be read there, and else from a copy of the active lanes.
    fn load_with_staging(&mut self, Staged { original, dense, in_range, mask }: Staged) -> Vec<Value> {
        let own = pointer_of(&mut self.b, dense.transfer.address);
        let copy = self.rare_block();
        let ready = self.b.function.add_block();
        let mut sources = Vec::new();
        if let Some(in_range) = in_range {
            let next = if mask.is_some() { self.b.function.add_block() } else { ready };
            self.b.branch(in_range, next, copy);
            sources.extend(mask.is_none().then_some((self.b.block, own)));
            self.b.block = next;
        }
        if let Some(mask) = mask {
            let partial = self.rare_block();
            let is_full = self.has_all_lanes(mask);
            self.b.branch(is_full, ready, partial);
            sources.extend([(self.b.block, own), (partial, own)]);

            // Some lane is active, so a batch that lies within one page can be read whole.
            self.b.block = partial;
            let within_page = self.first_address_within(own, PAGE_SIZE);
            let last_start = PAGE_SIZE as i64 - i64::from(self.options.width * dense.transfer.size());
            let fits = self.b.compare_with(Compare::SLe, within_page, last_start);
            self.b.branch(fits, ready, copy);
        }

        self.b.block = copy;
        let buffer = self.staging_buffer(dense.transfer);
        self.copy_lanes(original.transfer, buffer.into(), original.transfer.address);
        self.b.jump(ready);
        sources.push((copy, buffer));

        self.b.block = ready;
        let source = self.b.function.add_phi(ready, Type::Ptr, sources);
        self.write(dense.at(source.into()))
    }

    /// Stores to the access's own address if all lanes may, and else to a buffer from which the active lanes are
    /// copied.
    fn store_with_staging(&mut self, Staged { original, dense, in_range, mask }: Staged) -> Vec<Value> {
        let is_full = mask.map(|mask| self.has_all_lanes(mask));
        let is_whole = self.both(in_range, is_full).expect("there is something to test");
        let own = pointer_of(&mut self.b, dense.transfer.address);
        let buffer = self.staging_buffer(dense.transfer);
        let destination = self.b.select(is_whole, own, buffer);
        self.write(dense.at(destination.into()));

        let copy = self.rare_block();
        let done = self.b.function.add_block();
        self.b.branch(is_whole, done, copy);
        self.b.block = copy;
        self.copy_lanes(original.transfer, original.transfer.address, destination.into());
        self.b.jump(done);
        self.b.block = done;
        Vec::new()
    }

    /// Room for a whole batch's elements side by side.
    fn staging_buffer(&mut self, transfer: Transfer) -> Value {
        let start = self.b.push(Op::StagingBuffer(self.options.width * transfer.size()), Type::Ptr);
        self.with_stride(start, transfer.size().into())
    }

    fn copy_lanes(&mut self, transfer: Transfer, to: Address, from: Address) {
        let copy = self.b.push(Op::CopyLanes { to, from, bytes: transfer.size() }, Type::Void);
        self.b.function.insts[copy].mask = transfer.mask;
    }

    /// Writes the access as it is.
    fn write(&mut self, Move { transfer, stored }: Move) -> Vec<Value> {
        let Transfer { address, element, count, access, mask } = transfer;
        self.b.mask = mask;
        let mut elements = Vec::new();
        match stored {
            Some(values) => self.b.store(values.to_vec(), address, access),
            None => elements = self.b.load_many(element, count as u8, address, access),
        }
        self.b.mask = None;
        elements
    }

    /// Writes `usual` for when the test holds or there is none, and `rare` for when it fails, and merges their
    /// elements.
    fn either(
        &mut self,
        test: Option<Value>,
        usual: impl FnOnce(&mut Self) -> Vec<Value>,
        rare: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(test) = test else { return usual(self) };
        let usual_start = self.b.function.add_block();
        let rare_start = self.rare_block();
        let join = self.b.function.add_block();
        self.b.branch(test, usual_start, rare_start);

        self.b.block = usual_start;
        let usual_elements = usual(self);
        let usual_end = self.b.block;
        self.b.jump(join);

        self.b.block = rare_start;
        let rare_elements = rare(self);
        let rare_end = self.b.block;
        self.b.jump(join);

        self.b.block = join;
        let merge =
            |(usual, rare)| self.b.function.add_phi(join, self.b.ty(usual), vec![(usual_end, usual), (rare_end, rare)]);
        usual_elements.into_iter().zip(rare_elements).map(merge).collect()
    }

    fn rare_block(&mut self) -> Block {
        let block = self.b.function.add_block();
        self.b.function.blocks[block].is_rare = true;
        block
    }

    fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.into_iter().chain(b).reduce(|a, b| self.b.binary(And, a, b))
    }

    /// Adds `stride * lane` to a pointer.
    fn with_stride(&mut self, pointer: Value, stride: i64) -> Value {
        let lane = self.b.query(Query::Lane, 0);
        let bytes = self.b.binary_with(Mul, lane, stride);
        self.b.offset(pointer, bytes)
    }

    /// How far the first lane's address lies into a page or cache line of this size.
    fn first_address_within(&mut self, pointer: Value, size: u64) -> Value {
        let first = first_lane(&mut self.b, pointer);
        let number = self.b.cast(Cast::Bits, first, Type::I64);
        self.b.binary_with(And, number, size as i64 - 1)
    }
}
