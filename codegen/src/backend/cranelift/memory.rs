//! Chooses the instructions for a load or store from the form of its address.
//!
//! A uniform address is a scalar access, and lanes that lie side by side are a vector access. Any other address is an
//! access for each lane, in which a masked-off lane loads from a harmless address instead of its own.

use clift_ir::{Address, Type, Value};
use cranelift_codegen::ir::types::{I8, I16, I32, I32X4, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::lanes::{Lane, LaneSource};
use super::values::{Form, Registers, Translator, UNALIGNED, scalar_type};
use crate::analysis::access::{AccessForm, Transfer, is_padded};
use crate::analysis::shapes::Shape;

/// The address of each lane.
#[derive(Clone, Copy)]
pub struct LaneAddresses {
    base: LaneSource,
    index: Option<LaneIndex>,
    offset: i32,
    /// A mask's bits, and the address that the other lanes use.
    detour: Option<(clif::Value, clif::Value)>,
}

#[derive(Clone, Copy)]
struct LaneIndex {
    source: LaneSource,
    signed: bool,
    scale: i64,
}

impl LaneAddresses {
    pub fn side_by_side((base, offset): (clif::Value, i32), size: u32) -> Self {
        Self { base: LaneSource::Strided { base, stride: size.into() }, index: None, offset, detour: None }
    }
}

impl Translator<'_> {
    /// One lane's address, as a register and a displacement.
    pub fn lane_address(&mut self, places: LaneAddresses, lane: Lane) -> (clif::Value, i32) {
        let (mut base, step) = match places.base {
            LaneSource::Strided { base, stride } => self.step(base, stride, lane),
            spilled => (self.read(spilled, lane), 0),
        };
        if let Some(LaneIndex { source, signed, scale }) = places.index {
            let index = self.read(source, lane);
            let wide = if signed { self.b.ins().sextend(I64, index) } else { self.b.ins().uextend(I64, index) };
            let bytes = self.multiply(wide, scale);
            base = self.b.ins().iadd(base, bytes);
        }
        let address = (base, places.offset + step);
        let Some((bits, elsewhere)) = places.detour else { return address };
        let Lane::At(lane) = lane else { return address };
        let own = self.displace(address);
        let active = self.b.ins().band_imm_s(bits, 1i64 << lane);
        (self.b.ins().select(active, own, elsewhere), 0)
    }

    pub fn places(&mut self, address: Address) -> LaneAddresses {
        let index = address.index.map(|index| LaneIndex {
            source: self.source(index.value),
            signed: index.signed,
            scale: index.scale.into(),
        });
        LaneAddresses { base: self.source(address.base), index, offset: address.offset, detour: None }
    }

    fn first_address(&mut self, address: Address) -> (clif::Value, i32) {
        let places = self.places(address);
        self.lane_address(places, Lane::At(0))
    }

    pub fn load(&mut self, value: Value, transfer: Transfer) {
        let Transfer { address, element, count, mask, .. } = transfer;
        let parts = match AccessForm::of(self.shapes, transfer) {
            AccessForm::Uniform => {
                let (base, offset) = self.first_address(address);
                for at in (offset..offset + transfer.size() as i32).step_by(element.bytes() as usize) {
                    let scalar = self.b.ins().load(scalar_type(element), UNALIGNED, base, at);
                    self.define_scalar(value, scalar);
                }
                return;
            }
            AccessForm::Dense => {
                assert!(mask.is_none(), "the mask of a dense load is tested earlier");
                let start = self.first_address(address);
                self.load_dense(start, element, count)
            }
            AccessForm::Scattered => {
                let places = self.readable_places(address, transfer.size(), mask);
                self.gather(places, element, count)
            }
        };
        parts.into_iter().for_each(|registers| self.define(value, Form::Vector, registers));
    }

    /// Addresses from which every lane of a gather can load.
    fn readable_places(&mut self, address: Address, size: u32, mask: Option<Value>) -> LaneAddresses {
        let mut places = self.places(address);
        let Some(mask) = mask else { return places };
        let bits = self.bits(mask);
        match (address.index, &mut places.index) {
            (Some(index), Some(LaneIndex { source, .. }))
                if self.shapes.is_uniform(address.base) && self.shapes.of(index.value) == Shape::Varying =>
            {
                let first = self.b.ins().ctz(bits);
                let valid = self.read(*source, Lane::Dynamic(first));
                let own = self.vector(index.value);
                let valid = self.b.ins().splat(I32X4, valid);
                let patched = self.blend(mask, &own, &vec![valid; own.len()]);
                *source = self.spill(&patched, Type::I32);
            }
            _ => places.detour = Some((bits, self.reserve(size))),
        }
        places
    }

    pub fn store(&mut self, transfer: Transfer, values: &[Value]) {
        let Transfer { address, element, mask, .. } = transfer;
        match AccessForm::of(self.shapes, transfer) {
            AccessForm::Uniform => {
                let (base, offset) = self.first_address(address);
                for (index, &value) in (0..).zip(values) {
                    let scalar = self.scalar(value);
                    self.b.ins().store(UNALIGNED, scalar, base, offset + index * element.bytes() as i32);
                }
            }
            AccessForm::Dense => {
                let mut parts = self.vectors(values);
                let start = self.first_address(address);
                if let Some(mask) = mask {
                    assert!(is_padded(transfer.access.space) && parts.len() == 1, "any other mask is tested earlier");
                    let old = self.load_dense(start, element, 1);
                    parts[0] = self.blend(mask, &parts[0], &old[0]);
                }
                self.store_dense(start, element, &parts);
            }
            AccessForm::Scattered => {
                let parts = self.vectors(values);
                let places = self.places(address);
                if mask.is_none() {
                    return self.scatter(places, element, &parts);
                }
                let buffer = (self.reserve(transfer.size() * self.width), 0);
                self.store_dense(buffer, element, &parts);
                self.copy_lanes(mask, LaneAddresses::side_by_side(buffer, transfer.size()), places, transfer.size());
            }
        }
    }

    fn vectors(&mut self, values: &[Value]) -> Vec<Registers> {
        values.iter().map(|&value| self.vector(value)).collect()
    }

    /// Copies `size` bytes for each active lane.
    pub fn copy_lanes(&mut self, mask: Option<Value>, from: LaneAddresses, to: LaneAddresses, size: u32) {
        self.for_active(mask, 0, |e, lane| {
            let (from, from_offset) = e.lane_address(from, lane);
            let (to, to_offset) = e.lane_address(to, lane);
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
