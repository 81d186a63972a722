//! Turns a gather or scatter into a few dense accesses and shuffles, where its lanes lie close together in a pattern
//! that is known at compile time. Examples are `x[2 * i]`, `x[n - i]`, `x[i / 2]` and the butterfly `x[i ^ 4]`.
//!
//! The elements are covered by *windows* of one element for each lane. A load reads each window and picks its elements
//! from them. A store shuffles its values into place for each window, and writes under a mask.
//!
//! Needs: lowered addresses, and a target with masked moves. Leaves: masks that may have no lane, which such moves
//! allow. Cost: a bounded search for each access.

use std::collections::{BTreeMap, BTreeSet};

use clift_ir::BinaryOp::{And, Mul};
use clift_ir::{Address, Builder, Cast, Cfg, Compare, Function, Index, Op, Query, Type, Value};

use crate::analysis::access::{AccessPattern, Transfer, is_padded};
use crate::analysis::lane_offsets::byte_offsets;
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::{Rewritten, placed, rewrite};
use crate::ssa::lanes::{first_lane, pick, presence};
use crate::target::VectorTarget;

/// The most windows for each element that a lane moves. An estimate of what costs as much as a gather or scatter.
const WINDOWS_PER_ELEMENT: u32 = 4;
/// Accesses of more elements for each lane are transposed in other ways.
const MAX_ELEMENTS: u32 = 2;

pub fn shuffle_windows(function: &mut Function, shape_inputs: ShapeInputs, target: VectorTarget, width: u32) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let examine = |(_, value)| Some((value, Windows::of(function, &shapes, value, target, width)?));
    let found: BTreeMap<_, _> = placed(function, &cfg).filter_map(examine).collect();
    rewrite(function, |b, value| {
        let windows = found.get(&value)?;
        let mut transfer = Transfer::of(b.function, value)?;
        transfer.mask = transfer.mask.filter(|_| windows.keeps_mask);
        transfer.address = dense_from_first_lane(b, transfer);
        Some(Rewritten::Parts(match b.function.op(value).clone() {
            Op::Store { values, .. } => windows.store(b, transfer, &values),
            _ => windows.load(b, transfer),
        }))
    });
}

/// Positions count elements from the first lane's address.
struct Windows {
    /// Where each lane's elements start.
    lanes: Vec<i64>,
    starts: Vec<i64>,
    /// The access has a mask that matters.
    keeps_mask: bool,
    /// Each window may be read whole.
    are_readable: bool,
}

impl Windows {
    fn of(function: &Function, shapes: &Shapes, value: Value, target: VectorTarget, width: u32) -> Option<Self> {
        let transfer = Transfer::of(function, value)?;
        let Transfer { element, count, access, .. } = transfer;
        let is_store = matches!(function.op(value), Op::Store { .. });
        let is_padded = is_padded(access.space);
        // Without mask registers, a masked store to shared memory may cost more than a scatter.
        if AccessPattern::of(function, shapes, transfer, width) != AccessPattern::Scattered
            || access.volatile
            || element.bytes() < 4
            || count > MAX_ELEMENTS
            || is_store && !is_padded && !target.has_mask_registers
        {
            return None;
        }
        let size = i64::from(element.bytes());
        let in_elements = |bytes: i64| (bytes % size == 0).then_some(bytes / size);
        let lanes = byte_offsets(function, shapes, transfer, width)?;
        let lanes: Vec<_> = lanes.into_iter().map(in_elements).collect::<Option<_>>()?;

        let width = i64::from(width);
        let reach = i64::from(WINDOWS_PER_ELEMENT * count) * width;
        if lanes.iter().any(|lane| lane.unsigned_abs() >= reach as u64) {
            return None;
        }
        let positions: BTreeSet<_> = lanes.iter().flat_map(|&lane| lane..lane + i64::from(count)).collect();
        let (&first, &last) = positions.first().zip(positions.last())?;
        let keeps_mask = transfer.mask.is_some_and(|mask| !shapes.is_uniform(mask)) && (is_store || !is_padded);
        let lanes_overlap = positions.len() < lanes.len() * count as usize;
        if last - first >= reach || lanes_overlap && (is_store || keeps_mask) {
            return None;
        }

        // What lies between two elements that are read can be read too, so a load's last window ends with its elements.
        let latest_start = if is_store || is_padded { last } else { first.max(last + 1 - width) };
        let mut starts = Vec::new();
        for position in positions {
            if starts.last().is_none_or(|&start| position >= start + width) {
                starts.push(position.min(latest_start));
            }
        }
        let are_readable = is_padded || !keeps_mask && last + 1 - first >= width;
        Some(Self { lanes, starts, keeps_mask, are_readable })
    }

    fn load(&self, b: &mut Builder, transfer: Transfer) -> Vec<Value> {
        let width = self.lanes.len() as i64;
        let mut elements = vec![b.function.unused(transfer.element); transfer.count as usize];
        for &start in &self.starts {
            b.mask = if self.are_readable { None } else { self.mask(b, transfer, start) };
            let window = b.load(transfer.element, window_address(transfer, start), transfer.access);
            for (part, element) in (0..).zip(&mut elements) {
                let inside = |lane: &i64| Some(lane + part - start).filter(|at| (0..width).contains(at));
                *element = pick(b, window, &self.lanes.iter().map(inside).collect::<Vec<_>>(), *element);
            }
        }
        elements
    }

    fn store(&self, b: &mut Builder, transfer: Transfer, values: &[Value]) -> Vec<Value> {
        for &start in &self.starts {
            let mut window = b.function.unused(transfer.element);
            for (part, &value) in (0..).zip(values) {
                window = pick(b, value, &self.owners(start, part..part + 1), window);
            }
            b.mask = self.mask(b, transfer, start);
            b.store(vec![window], window_address(transfer, start), transfer.access);
        }
        Vec::new()
    }

    /// For each place in a window, the lane that has one of these parts there.
    fn owners(&self, start: i64, parts: std::ops::Range<i64>) -> Vec<Option<i64>> {
        let owner = |at: i64| self.lanes.iter().position(|lane| parts.contains(&(at - lane))).map(|lane| lane as i64);
        (start..start + self.lanes.len() as i64).map(owner).collect()
    }

    /// The places in a window that belong to an active lane. Nothing stands for all.
    fn mask(&self, b: &mut Builder, transfer: Transfer, start: i64) -> Option<Value> {
        let owners = self.owners(start, 0..transfer.count.into());
        let is_owned = owners.contains(&None).then(|| presence(b, &owners));
        let is_active = transfer.mask.map(|mask| {
            let numbers = b.cast(Cast::SExt, mask, Type::I32);
            let unused = b.function.unused(Type::I32);
            let moved = pick(b, numbers, &owners, unused);
            b.compare_with(Compare::SLt, moved, 0)
        });
        is_owned.into_iter().chain(is_active).reduce(|x, y| b.binary(And, x, y))
    }
}

/// The address of the window that starts at the first lane's element.
fn dense_from_first_lane(b: &mut Builder, transfer: Transfer) -> Address {
    let Address { base, index, offset } = transfer.address;
    let index = index.map(|index| Index { value: first_lane(b, index.value), ..index });
    let base = first_lane(b, base);
    let lane = b.query(Query::Lane, 0);
    let bytes = b.binary_with(Mul, lane, transfer.element.bytes().into());
    Address { base: b.offset(base, bytes), index, offset }
}

fn window_address(transfer: Transfer, start: i64) -> Address {
    Address { offset: transfer.address.offset + start as i32 * transfer.element.bytes() as i32, ..transfer.address }
}
