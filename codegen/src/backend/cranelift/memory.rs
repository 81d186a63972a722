//! Chooses the code for a load or store from the shape of its address.
//!
//! - A uniform address is a scalar access. A store takes the last active lane.
//! - Lanes that lie side by side are a vector access, after a test of whatever could make that wrong. If the test
//!   fails, a cold loop copies the active lanes through the stack, so the vector code exists once.
//! - Any other address is an access for each lane. A masked-off lane loads from a harmless address instead of its own.
//!
//! No masked-off lane can fault or write shared memory. A masked load may read such a lane's bytes, but only within a
//! page that an active lane reads.

use clift_ir::{Address, Space, Type, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I32X4, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::lanes::{Lane, LaneSource};
use super::values::{Form, Registers, Translator, UNALIGNED, scalar_type};
use crate::analysis::access::{AccessPattern, Wrap, is_padded};
use crate::analysis::shapes::Shape;

const PAGE: i64 = crate::target::PAGE_SIZE as i64;

/// The address of each lane.
#[derive(Clone, Copy)]
pub struct LaneAddresses {
    base: LaneSource,
    /// With its signedness and scale.
    index: Option<(LaneSource, bool, i64)>,
    offset: i32,
    /// A mask's bits, and the address that the other lanes use.
    detour: Option<(clif::Value, clif::Value)>,
}

impl LaneAddresses {
    pub fn side_by_side((base, offset): (clif::Value, i32), size: u32) -> Self {
        Self { base: LaneSource::Strided { base, stride: size.into() }, index: None, offset, detour: None }
    }
}

impl Translator<'_> {
    /// A register and a displacement.
    pub fn lane_address(&mut self, places: LaneAddresses, lane: Lane) -> (clif::Value, i32) {
        let (mut base, step) = match places.base {
            LaneSource::Strided { base, stride } => self.step(base, stride, lane),
            spilled => (self.read(spilled, lane), 0),
        };
        if let Some((source, signed, scale)) = places.index {
            let index = self.read(source, lane);
            let wide = if signed { self.b.ins().sextend(I64, index) } else { self.b.ins().uextend(I64, index) };
            let bytes = self.multiply(wide, scale);
            base = self.b.ins().iadd(base, bytes);
        }
        let address = (base, places.offset + step);
        let (Some((bits, elsewhere)), Lane::At(lane)) = (places.detour, lane) else { return address };
        let (own, active) = (self.displace(address), self.b.ins().band_imm_s(bits, 1i64 << lane));
        (self.b.ins().select(active, own, elsewhere), 0)
    }

    fn places(&mut self, address: Address) -> LaneAddresses {
        let index = address.index.map(|index| (self.source(index.value), index.signed, index.scale.into()));
        LaneAddresses { base: self.source(address.base), index, offset: address.offset, detour: None }
    }

    fn stays_in_range(&mut self, wrap: Option<Wrap>) -> Option<clif::Value> {
        let Wrap { index, signed, rising, limit } = wrap?;
        let test = if rising { IntCC::SignedLessThanOrEqual } else { IntCC::SignedGreaterThanOrEqual };
        let first = self.scalar(index);
        Some(self.b.ins().icmp_imm_s(if signed { test } else { test.unsigned() }, first, i64::from(limit)))
    }

    fn has_all_lanes(&mut self, mask: Value) -> clif::Value {
        let (bits, all) = (self.bits(mask), self.all_lanes());
        self.b.ins().icmp_imm_s(IntCC::Equal, bits, all)
    }

    pub fn load(
        &mut self,
        value: Value,
        address: Address,
        element: Type,
        count: u32,
        space: Space,
        mask: Option<Value>,
    ) {
        let size = element.bytes() * count;
        let pattern = AccessPattern::of(self.function, self.shapes, address, size, space, self.width);
        if let AccessPattern::Uniform = pattern {
            let places = self.places(address);
            let (base, offset) = self.lane_address(places, Lane::At(0));
            for at in (offset..offset + size as i32).step_by(element.bytes() as usize) {
                let scalar = self.b.ins().load(scalar_type(element), UNALIGNED, base, at);
                self.define_scalar(value, scalar);
            }
            return;
        }
        let parts = match pattern {
            AccessPattern::Dense(wrap) => {
                let in_range = self.stays_in_range(wrap);
                let start = self.readable_start(address, size, in_range, mask.filter(|_| !is_padded(space)));
                self.load_dense(start, element, count)
            }
            AccessPattern::LikelyDense(wrap, stride) => {
                let is_dense = self.turns_out_dense(address, wrap, stride, mask.filter(|_| !is_padded(space)));
                let usual = |e: &mut Self| {
                    let start = e.first_address(address);
                    e.load_dense(start, element, count)
                };
                self.either(is_dense, usual, |e| e.load_scattered(address, element, count, mask))
            }
            _ => self.load_scattered(address, element, count, mask),
        };
        parts.into_iter().for_each(|registers| self.define(value, Form::Vector, registers));
    }

    fn first_address(&mut self, address: Address) -> (clif::Value, i32) {
        let mut first = |value| LaneSource::Strided { base: self.scalar(value), stride: 0 };
        let index = address.index.map(|index| (first(index.value), index.signed, index.scale.into()));
        let places = LaneAddresses { base: first(address.base), index, offset: address.offset, detour: None };
        self.lane_address(places, Lane::At(0))
    }

    /// A test that the index has this stride and does not wrap, and that the mask is full.
    fn turns_out_dense(
        &mut self,
        address: Address,
        wrap: Option<Wrap>,
        stride: i64,
        mask: Option<Value>,
    ) -> clif::Value {
        let index = address.index.expect("only an index is uncertain").value;
        let (actual, first) = (self.vector(index), self.get(index, Form::Splat)[0]);
        let expected = self.count_from(first, stride);
        let compare = |(actual, expected)| self.b.ins().icmp(IntCC::Equal, actual, expected);
        let mut holds: Registers = actual.into_iter().zip(expected).map(compare).collect();
        holds.extend(mask.into_iter().flat_map(|mask| self.vector(mask)));
        let all = holds[1..].iter().fold(holds[0], |all, &more| self.b.ins().band(all, more));
        let bits = self.b.ins().vhigh_bits(I32, all);
        let is_strided = self.b.ins().icmp_imm_s(IntCC::Equal, bits, 15);
        self.stays_in_range(wrap).map_or(is_strided, |in_range| self.b.ins().band(is_strided, in_range))
    }

    /// Emits one arm for each outcome of a test, and merges the registers that they give.
    fn either(
        &mut self,
        test: clif::Value,
        yes: impl FnOnce(&mut Self) -> Vec<Registers>,
        no: impl FnOnce(&mut Self) -> Vec<Registers>,
    ) -> Vec<Registers> {
        let [first, second, merge] = [(); 3].map(|()| self.b.create_block());
        self.b.ins().brif(test, first, &[], second, &[]);
        let leave = |e: &mut Self, parts: &[Registers]| {
            e.b.ins().jump(merge, &parts.iter().flatten().map(|&register| register.into()).collect::<Vec<_>>());
        };
        let derived = self.derived.clone();
        self.b.switch_to_block(first);
        let mut parts = yes(self);
        leave(self, &parts);
        self.derived.clone_from(&derived);
        self.b.switch_to_block(second);
        let others = no(self);
        leave(self, &others);
        self.derived = derived;
        for register in parts.iter_mut().flatten() {
            *register = self.b.append_block_param(merge, self.type_of(*register));
        }
        self.b.switch_to_block(merge);
        parts
    }

    fn load_scattered(&mut self, address: Address, element: Type, count: u32, mask: Option<Value>) -> Vec<Registers> {
        let places = self.readable_places(address, element.bytes() * count, mask);
        self.gather(places, element, count)
    }

    fn store_scattered(&mut self, address: Address, element: Type, parts: &[Registers], mask: Option<Value>) {
        let (places, size) = (self.places(address), element.bytes() * parts.len() as u32);
        if mask.is_none() {
            return self.scatter(places, element, parts);
        }
        let buffer = (self.reserve(size * self.width), 0);
        self.store_dense(buffer, element, parts);
        self.copy_lanes(mask, LaneAddresses::side_by_side(buffer, size), places, size);
    }

    /// Where all lanes of a dense load can be read: its own address, or a copy of the active lanes.
    fn readable_start(
        &mut self,
        address: Address,
        size: u32,
        in_range: Option<clif::Value>,
        mask: Option<Value>,
    ) -> (clif::Value, i32) {
        let places = self.places(address);
        let start = self.lane_address(places, Lane::At(0));
        if in_range.is_none() && mask.is_none() {
            return start;
        }
        let start = self.displace(start);
        let [copy, ready] = [(); 2].map(|()| self.b.create_block());
        let source = self.b.append_block_param(ready, I64);
        let total = i64::from(size * self.width);
        match (in_range, mask) {
            (Some(in_range), None) => _ = self.b.ins().brif(in_range, ready, &[start.into()], copy, &[]),
            (_, Some(mask)) => {
                let has_all = self.has_all_lanes(mask);
                let [checked, partial] = [(); 2].map(|()| self.b.create_block());
                match in_range {
                    Some(in_range) => self.b.ins().brif(in_range, checked, &[], copy, &[]),
                    None => self.b.ins().jump(checked, &[]),
                };
                self.b.switch_to_block(checked);
                self.b.ins().brif(has_all, ready, &[start.into()], partial, &[]);
                self.b.switch_to_block(partial);
                self.b.set_cold_block(partial);
                let within_page = self.b.ins().band_imm_s(start, PAGE - 1);
                let fits = self.b.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, within_page, PAGE - total);
                self.b.ins().brif(fits, ready, &[start.into()], copy, &[]);
            }
            (None, None) => unreachable!("there is something to test"),
        }
        self.side_path(copy, |e| {
            let buffer = e.reserve(total as u32);
            e.copy_lanes(mask, places, LaneAddresses::side_by_side((buffer, 0), size), size);
            e.b.ins().jump(ready, &[buffer.into()]);
        });
        self.b.switch_to_block(ready);
        (source, 0)
    }

    /// Addresses from which every lane of a gather can load.
    fn readable_places(&mut self, address: Address, size: u32, mask: Option<Value>) -> LaneAddresses {
        let mut places = self.places(address);
        let Some(mask) = mask else { return places };
        let bits = self.bits(mask);
        match (address.index, &mut places.index) {
            (Some(index), Some((source, ..)))
                if self.shapes.is_uniform(address.base) && self.shapes.of(index.value) == Shape::Varying =>
            {
                let first = self.b.ins().ctz(bits);
                let valid = self.read(*source, Lane::Dynamic(first));
                let (own, valid) = (self.vector(index.value), self.b.ins().splat(I32X4, valid));
                let patched = self.blend(mask, &own, &vec![valid; own.len()]);
                *source = self.spill(&patched, Type::I32);
            }
            _ => places.detour = Some((bits, self.reserve(size))),
        }
        places
    }

    pub fn store(&mut self, address: Address, values: &[Value], space: Space, mask: Option<Value>) {
        let element = self.function.ty(values[0]);
        let size = element.bytes() * values.len() as u32;
        let pattern = AccessPattern::of(self.function, self.shapes, address, size, space, self.width);
        if let AccessPattern::Uniform = pattern {
            let places = self.places(address);
            return self.store_last_lane(places, values, mask);
        }
        let parts: Vec<Registers> = values.iter().map(|&value| self.vector(value)).collect();
        match pattern {
            AccessPattern::Dense(wrap) => self.store_side_by_side(address, wrap, element, parts, space, mask),
            AccessPattern::LikelyDense(wrap, stride) => {
                let is_dense =
                    self.turns_out_dense(address, wrap, stride, mask.filter(|_| !is_padded(space) || parts.len() > 1));
                let usual = |e: &mut Self| {
                    let (start, mut parts) = (e.first_address(address), parts.clone());
                    e.keep_inactive(start, element, &mut parts, space, mask);
                    e.store_dense(start, element, &parts);
                    Vec::new()
                };
                let rare = |e: &mut Self| {
                    e.store_scattered(address, element, &parts, mask);
                    Vec::new()
                };
                self.either(is_dense, usual, rare);
            }
            _ => self.store_scattered(address, element, &parts, mask),
        }
    }

    /// Blends in what the inactive lanes hold now, where that may be written back. Gives the mask if it is still
    /// needed.
    fn keep_inactive(
        &mut self,
        start: (clif::Value, i32),
        element: Type,
        parts: &mut [Registers],
        space: Space,
        mask: Option<Value>,
    ) -> Option<Value> {
        let (Some(mask), true, [part]) = (mask, is_padded(space), parts) else { return mask };
        let old = self.load_dense(start, element, 1);
        *part = self.blend(mask, part, &old[0]);
        None
    }

    fn store_side_by_side(
        &mut self,
        address: Address,
        wrap: Option<Wrap>,
        element: Type,
        mut parts: Vec<Registers>,
        space: Space,
        mask: Option<Value>,
    ) {
        let (places, size) = (self.places(address), element.bytes() * parts.len() as u32);
        let start = self.lane_address(places, Lane::At(0));
        let partial = self.keep_inactive(start, element, &mut parts, space, mask);
        let tests = [self.stays_in_range(wrap), partial.map(|mask| self.has_all_lanes(mask))];
        let Some(is_whole) = tests.into_iter().flatten().reduce(|a, b| self.b.ins().band(a, b)) else {
            return self.store_dense(start, element, &parts);
        };
        let (start, buffer) = (self.displace(start), self.reserve(size * self.width));
        let destination = self.b.ins().select(is_whole, start, buffer);
        self.store_dense((destination, 0), element, &parts);
        let [copy, done] = [(); 2].map(|()| self.b.create_block());
        self.b.ins().brif(is_whole, done, &[], copy, &[]);
        self.side_path(copy, |e| {
            e.copy_lanes(mask, LaneAddresses::side_by_side((destination, 0), size), places, size);
            e.b.ins().jump(done, &[]);
        });
        self.b.switch_to_block(done);
    }

    fn store_last_lane(&mut self, places: LaneAddresses, values: &[Value], mask: Option<Value>) {
        let mut lane = Lane::At(self.width - 1);
        if let Some(mask) = mask.filter(|_| values.iter().any(|&value| !self.shapes.is_uniform(value))) {
            let bits = self.bits(mask);
            let above = self.b.ins().clz(bits);
            lane = Lane::Dynamic(self.b.ins().bxor_imm_s(above, 63));
        }
        let (base, offset) = self.lane_address(places, Lane::At(0));
        for (index, &value) in (0..).zip(values) {
            let source = self.source(value);
            let scalar = self.read(source, lane);
            self.b.ins().store(UNALIGNED, scalar, base, offset + index * self.function.ty(value).bytes() as i32);
        }
    }

    fn side_path(&mut self, block: clif::Block, body: impl FnOnce(&mut Self)) {
        self.b.switch_to_block(block);
        self.b.set_cold_block(block);
        self.on_side_path = true;
        body(self);
        self.on_side_path = false;
    }

    /// Copies `size` bytes for each active lane.
    fn copy_lanes(&mut self, mask: Option<Value>, from: LaneAddresses, to: LaneAddresses, size: u32) {
        self.for_active(mask, |e, lane| {
            let ((from, from_offset), (to, to_offset)) = (e.lane_address(from, lane), e.lane_address(to, lane));
            let mut done = 0;
            for ty in [I32X4, I64, I32, I16, I8] {
                while size - done >= ty.bytes() {
                    let piece = e.b.ins().load(ty, UNALIGNED, from, from_offset + done as i32);
                    e.b.ins().store(UNALIGNED, piece, to, to_offset + done as i32);
                    done += ty.bytes();
                }
            }
        });
    }
}
