//! Gives variables their addresses: in the program's data, the group's local memory or the batch's frame.
//!
//! A private array is interleaved by lane if every access has one size and its address goes nowhere else. An index
//! that all lanes share is then one vector access. Otherwise each lane gets a block of its own.
//!
//! Needs: addresses that are only a base. Leaves: no slot and no variable's address. Cost: two walks.

use clift_ir::{BinaryOp, Builder, Cfg, Function, Global, Op, Query, Slot, Type, Value};
use cranelift_entity::SecondaryMap;

use super::frame::MemoryLayout;
use crate::analysis::bounds::trailing_zeros;
use crate::ssa::edit::{Rewritten, placed, rewrite};
use crate::target::CACHE_LINE;

/// `place` gives the query that a variable's memory starts at, and its offset there. For a debugger, every slot gets a place
/// and none is interleaved. Gives the places.
pub fn place_variables(
    function: &mut Function,
    frame: &mut MemoryLayout,
    width: u32,
    place: &dyn Fn(Global) -> (Query, u64),
    for_debugger: bool,
) -> SecondaryMap<Slot, SlotPlace> {
    let (origins, mut uses) = slot_uses(function);
    if for_debugger {
        uses = SecondaryMap::with_default(SlotUse::Any);
    }
    let mut lanes = SecondaryMap::<Slot, SlotPlace>::new();
    for (slot, data) in function.slots.iter().filter(|&(slot, _)| uses[slot] != SlotUse::None) {
        let total = data.stride().saturating_mul(width.into());
        lanes[slot] = match uses[slot] {
            SlotUse::Elements(bytes) => SlotPlace { start: frame.reserve(total, CACHE_LINE), stride: bytes.into() },
            _ => SlotPlace { start: frame.reserve(total, data.align.into()), stride: data.stride() },
        };
    }
    let width = i64::from(width);
    let is_interleaved =
        |value| width > 1 && origins[value].is_some_and(|slot| matches!(uses[slot], SlotUse::Elements(_)));
    let mut interleaved = SecondaryMap::with_default(false);

    rewrite(function, |b, value| {
        let new = match b.function.op(value).clone() {
            Op::GlobalAddress(global) => {
                let (memory, offset) = place(global);
                let start = b.query(memory, 0);
                b.offset_by(start, offset as i64)
            }
            Op::SlotAddress(slot) => lane_address(b, width, lanes[slot]),
            Op::Offset(pointer, bytes) if is_interleaved(value) => {
                let bytes = b.binary_with(BinaryOp::Mul, bytes, width);
                b.offset(pointer, bytes)
            }
            Op::Load { address, element, count, access } if interleaved[address.base] && count > 1 => {
                let step = width * i64::from(element.bytes());
                let load = |index| {
                    let at = b.offset_by(address.base, index * step);
                    b.load(element, at, access)
                };
                return Some(Rewritten::Parts((0..count.into()).map(load).collect()));
            }
            Op::Store { address, values, access } if interleaved[address.base] => {
                for (index, element) in (0..).zip(values) {
                    let at = b.offset_by(address.base, index * width * i64::from(b.ty(element).bytes()));
                    b.store(vec![element], at, access);
                }
                return Some(Rewritten::Parts(Vec::new()));
            }
            _ => return None,
        };
        interleaved[new] = is_interleaved(value);
        Some(new.into())
    });
    function.slots.clear();
    lanes
}

/// Where the first lane's copy of a slot lies in the frame, and how far the next lane's is from it.
#[derive(Clone, Copy, Default)]
pub struct SlotPlace {
    pub start: u64,
    pub stride: u64,
}

fn lane_address(b: &mut Builder, width: i64, SlotPlace { start, stride }: SlotPlace) -> Value {
    let frame = b.query(Query::Frame, 0);
    let first = b.offset_by(frame, start as i64);
    let lane = if width == 1 { b.int(Type::I64, 0) } else { b.query(Query::Lane, 0) };
    let bytes = b.binary_with(BinaryOp::Mul, lane, stride as i64);
    b.offset(first, bytes)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum SlotUse {
    #[default]
    None,
    /// Only loads and stores of aligned elements of this many bytes.
    Elements(u32),
    Any,
}

/// The slot that each pointer comes from, and how each slot is used.
fn slot_uses(function: &Function) -> (SecondaryMap<Value, Option<Slot>>, SecondaryMap<Slot, SlotUse>) {
    let cfg = Cfg::new(function);
    let mut origins = SecondaryMap::<Value, Option<Slot>>::new();
    let mut zeros = SecondaryMap::with_default(u32::MAX);
    for (_, value) in placed(function, &cfg) {
        match *function.op(value) {
            Op::SlotAddress(slot) => origins[value] = Some(slot),
            Op::Offset(pointer, bytes) if origins[pointer].is_some() => {
                origins[value] = origins[pointer];
                zeros[value] = zeros[pointer].min(trailing_zeros(function, bytes));
            }
            _ => {}
        }
    }

    let mut uses = SecondaryMap::new();
    let mut note = |pointer: Value, element: Option<Type>| {
        let Some(slot) = origins[pointer] else { return };
        let aligned = element.map(Type::bytes).filter(|bytes| zeros[pointer] >= bytes.ilog2());
        let this = aligned.map_or(SlotUse::Any, SlotUse::Elements);
        uses[slot] = if uses[slot] == SlotUse::None || uses[slot] == this { this } else { SlotUse::Any };
    };
    for (_, value) in placed(function, &cfg) {
        match function.op(value) {
            Op::Offset(..) => {}
            Op::Load { address, element, .. } => note(address.base, Some(*element)),
            Op::Store { address, values, .. } => {
                note(address.base, Some(function.ty(values[0])));
                values.iter().for_each(|&stored| note(stored, None));
            }
            other => other.for_each_operand(|operand| note(operand, None)),
        }
    }
    cfg.order().iter().flat_map(|&block| function.blocks[block].end.operands()).for_each(|&result| note(result, None));
    (origins, uses)
}
